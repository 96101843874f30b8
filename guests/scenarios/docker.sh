# Docker, as root.
. /suite/containers.sh
engine=docker
version Docker docker.io
make_image
start_containerd
dockerd --containerd /run/containerd/containerd.sock --iptables=false >/share/dockerd.log 2>&1 &
await docker load --input /tmp/image.tar

check_recipe
check 'network disconnect keeps the markers' grep -q 'managed by myapp' /tmp/disconnected
check "limit: it deletes a line that ends in the container's host name" not grep -q 192.0.2.7 /tmp/disconnected
check 'limit: and one that ends in the name of another container on that network' not grep -q 192.0.2.8 /tmp/disconnected
check_host_network
check_sibling
race_containers
