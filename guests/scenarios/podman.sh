# Podman, as root.
. /suite/containers.sh
engine=podman
version Podman podman
version crun crun
make_image
podman load --input /tmp/image.tar

check_recipe
check 'limit: network disconnect strips the markers' not grep -q 'managed by' /tmp/disconnected
hostsfile set -file /tmp/disconnected myapp db:192.0.2.6
check 'control: without -adopt, the old address would stay' grep 192.0.2.5 /tmp/disconnected
check_host_network
check_sibling
race_containers
