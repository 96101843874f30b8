# These are the functions that the container scenarios share.

image=localhost/busybox:test

# make_image writes /tmp/image.tar, in the format of "docker save". Its containers sleep, and find programs in /suite/bin.
make_image() (
  mkdir -p /tmp/image/root/bin
  cd /tmp/image
  cp /bin/busybox root/bin
  chroot root /bin/busybox --install -s /bin
  tar -c -f layer.tar -C root .
  digest=$(sha256sum layer.tar | cut -d ' ' -f 1)
  cat >config.json <<END
{"architecture": "amd64", "os": "linux", "rootfs": {"type": "layers", "diff_ids": ["sha256:$digest"]},
 "config": {"Env": ["PATH=/suite/bin:/bin"], "Cmd": ["sleep", "inf"]}}
END
  echo '[{"Config": "config.json", "RepoTags": ["'$image'"], "Layers": ["layer.tar"]}]' >manifest.json
  tar -c -f /tmp/image.tar manifest.json config.json layer.tar
)

start_containerd() {
  containerd >/share/containerd.log 2>&1 &
  await ctr version >/dev/null
  version containerd containerd
}

# race_mounted DESCRIPTION PLACE... is race for a file that is mounted, and so must not be replaced.
race_mounted() {
  local before
  before=$(inode /etc/hosts)
  race "$@"
  check "$1: the inode is the same" test "$(inode /etc/hosts)" = "$before"
}

# start NAME OPTION... starts a container in $engine, which is docker or podman.
start() { $engine run --detach --volume /suite:/suite --name "$@" "$image"; }

# addresses CONTAINER NAME prints the addresses that a container's hosts file gives to a name.
addresses() { $engine exec "$1" hostsfile lookup "$2"; }

race_containers() {
  start one --network none --volume /etc/hosts:/etc/hosts
  start two --network none --volume /etc/hosts:/etc/hosts
  race_mounted 'two containers and the host' "$engine exec one" "$engine exec two" env
}

# check_sibling updates a file through a volume, while another container has mounted the file itself.
check_sibling() {
  mkdir /volume
  echo '127.0.0.1 localhost' >/volume/hosts
  start task --network none --volume /volume/hosts:/etc/hosts
  start sibling --network none --volume /volume:/alloc
  $engine exec sibling hostsfile set -file /alloc/hosts sibling db=192.0.2.5
  check "a task sees a sibling's update through a volume" test "$(addresses task db)" = 192.0.2.5
  $engine exec sibling sed -i s/192.0.2.5/192.0.2.6/ /alloc/hosts
  check "control: it does not see the sibling's rename" test "$(addresses task db)" = 192.0.2.5
  check 'after that, its own update fails' fails_with 'replaced or deleted' $engine exec task hostsfile set task a=192.0.2.7

  $engine exec sibling hostsfile set -file /private a db=192.0.2.5
  $engine exec sibling hostsfile set -json -file /private a db=192.0.2.6 >/tmp/result
  check "a container's private file is renamed" grep '"changed":true,"in_place":false' /tmp/result
}

# check_recipe starts the container "app" with the entrypoint in the docs, and changes its networks.
check_recipe() {
  from_docs README.md DB_ADDRESS >/suite/bin/entrypoint
  chmod +x /suite/bin/entrypoint
  $engine network create first
  $engine network create second
  $engine run --detach --volume /suite:/suite --name app --network first --env DB_ADDRESS=192.0.2.5 \
    "$image" entrypoint sh -c 'touch /suite/started; exec sleep inf'
  await test -e /suite/started
  check 'the entrypoint recipe adds its name' test "$(addresses app db)" = 192.0.2.5

  start peer --network second
  $engine exec app sh -c 'hostsfile set other "$(hostname)=192.0.2.7" peer=192.0.2.8'
  $engine network connect second app
  check 'the name survives network connect' test "$(addresses app db)" = 192.0.2.5
  check 'so do the lines for containers' test "$($engine exec app grep -c '192.0.2.[78]' /etc/hosts)" = 2
  $engine network disconnect second app
  check 'the name survives network disconnect' test "$(addresses app db)" = 192.0.2.5
  $engine exec app cat /etc/hosts | tee /tmp/disconnected

  $engine exec --env DB_ADDRESS=192.0.2.6 app entrypoint true
  check 'after that, the recipe leaves only the new address' test "$(addresses app db)" = 192.0.2.6
}

# check_host_network checks what a container with the host's network sees of the host's file.
check_host_network() {
  hostsfile set host early=192.0.2.8
  start copy --network host
  hostsfile add host late=192.0.2.9
  check 'limit: with --network host, a container gets a copy that later updates do not reach' \
    test "$(addresses copy early)/$(addresses copy late)" = 192.0.2.8/
}
