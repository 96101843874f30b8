# AppArmor in enforcing mode. A copy of the command is confined by the rules in the docs, and by variations of them.
version AppArmor apparmor
mount -t securityfs security /sys/kernel/security
sysctl kernel.printk_ratelimit=0
mkdir /confined
cp /suite/bin/hostsfile /confined
from_docs docs/systems.md '/etc/hosts rwk' >/tmp/rules

# confine SCRIPT loads a profile with the rules in the docs, as changed by a sed script.
confine() {
  apparmor_parser --replace --skip-cache <<END
include <tunables/global>
profile hostsfile /confined/hostsfile {
  include <abstractions/base>
  $(sed "$1" /tmp/rules)
}
END
}
writes_in_place() { /confined/hostsfile set -json a "db=$2" | grep "\"changed\":true,\"in_place\":$1"; }
in_place_only='/^# /,$d'

confine ''
check 'the profile is enforced' grep -x 'hostsfile (enforce)' /sys/kernel/security/apparmor/profiles
check 'with the rules in the docs, an update renames' writes_in_place false 192.0.2.1
race 'two confined callers and a free one' "env PATH=/confined:$PATH" "env PATH=/confined:$PATH" env

confine "$in_place_only"
check 'with only the first rules, it writes in place' writes_in_place true 192.0.2.2

# strace stops the caller between its open and its flock, while another caller replaces the file.
strace -f -o /tmp/trace -P /etc/hosts -e trace=openat -e inject=openat:signal=STOP:when=1 /confined/hostsfile set b b=192.0.2.3 &
caller=$!
await grep -s 'stopped by SIGSTOP' /tmp/trace
before=$(inode /etc/hosts)
hostsfile set c c=192.0.2.4
check 'another caller renames between open and flock' test "$(inode /etc/hosts)" != "$before"
while pkill -CONT --parent "$caller"; do # strace stops each thread once
  sleep 0.2
done
check 'the confined caller then locks the new file' wait "$caller"

# The "container" is another user's process that has the file mounted.
touch /mnt/hosts
unshare --mount sh -c 'mount --bind /etc/hosts /mnt/hosts && exec setpriv --reuid=65534 sleep inf' &
container=$!
await grep -x sleep "/proc/$container/comm"
confine ''
check 'with the rules in the docs, a mounted file is written in place' writes_in_place true 192.0.2.5
confine 's/^@{PROC}\/\[/owner &/'
check "and also if other users' mountinfo is denied" writes_in_place true 192.0.2.6
check 'the container sees that update' nsenter --target "$container" --mount grep 192.0.2.6 /mnt/hosts

confine 's/hosts rwk/hosts rk/'
check 'with rk, a call that changes nothing succeeds' /confined/hostsfile set a db=192.0.2.6
check 'with rk, a change is refused' fails_with 'no write access' /confined/hostsfile set a db=192.0.2.7
confine 's/hosts rwk/hosts rw/'
check 'without k, the error says so' fails_with 'AppArmor needs the k permission' /confined/hostsfile set a db=192.0.2.7
