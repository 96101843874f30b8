# These are the functions that every scenario can use.

patience=300 # seconds; only a condition that will never hold takes this long, even on a busy machine
updates=20   # for each writer in a race

# check DESCRIPTION COMMAND... records whether the command succeeds. The scenario continues in either case.
check() {
  local description="$1" result=FAIL
  shift
  if "$@"; then
    result=ok
  fi
  printf '%-4s %s\n' "$result" "$description" | tee -a /share/checks
}

# version NAME PACKAGE records the upstream version of a Debian package.
version() {
  echo "$1 $(dpkg-query -W -f '${source:Upstream-Version}' "$2" | sed 's/[+~].*//')" >>/share/versions
}

not() { ! "$@"; }
inode() { stat -c %i "$1"; }

# await COMMAND... repeats the command until it succeeds.
await() {
  local deadline=$(($(date +%s) + patience))
  until "$@"; do
    if [ "$(date +%s)" -gt "$deadline" ]; then
      echo "gave up waiting for: $*"
      return 1
    fi
    sleep 0.5
  done
}

# fails_with PATTERN COMMAND... succeeds if the command fails, and its output matches the pattern.
fails_with() {
  local pattern="$1" status=0
  shift
  "$@" >/tmp/error 2>&1 || status=$?
  cat /tmp/error
  [ "$status" != 0 ] && grep -q "$pattern" /tmp/error
}

# from_docs PAGE TEXT prints the first code block of a page of the manual that contains the text.
from_docs() {
  awk -v text="$2" '
    /^```/ && inside && index(block, text) { printf "%s", block; found = 1; exit }
    /^```/ { inside = !inside; block = ""; next }
    { block = block $0 "\n" }
    END { exit !found }' "/share/source/$1"
}

# check_tests DIR ARG... runs the test binary of the package in the repository's DIR, and leaves go.log there.
check_tests() (
  package=$1
  shift
  cd "/share/source/$package"
  cp go.test /suite/bin
  status=0
  /suite/bin/go.test -test.v "$@" >go.log 2>&1 || status=$?
  passed=$(grep -c '^--- PASS' go.log || true)
  skipped=$(grep -c '^--- SKIP' go.log || true)
  check "package $package: $passed tests pass, and $skipped are skipped" test "$status" = 0 -a "$passed" -gt 0
)

# look_up prints a line for each lookup of localhost by glibc, until the race ends.
look_up() {
  until [ -e /suite/race/end ]; do
    getent -s files hosts localhost || echo missed
  done
}

# contest HOW PLACE... runs a writer in each place at once, while the guest keeps looking up localhost. A place is a
# command that runs its arguments, for example in a container. contest sets kept, total, errors, lookups and misses.
contest() {
  local how="$1" place writers='' n=0 pid
  shift
  echo '127.0.0.1 localhost' >/etc/hosts
  rm -rf /suite/race
  mkdir /suite/race
  mkfifo /suite/race/start
  for place in "$@"; do
    n=$((n + 1))
    $place writer "$how" "writer$n" "$updates" &
    writers="$writers $!"
    await test -e "/suite/race/writer$n.ready"
  done
  look_up 3<>/suite/race/start >/tmp/lookups & # opening the FIFO starts the writers
  local resolver=$!
  errors=0
  for pid in $writers; do
    wait "$pid" || errors=$((errors + 1))
  done
  touch /suite/race/end
  wait "$resolver"
  total=$(($# * updates))
  kept=$(grep -o 'writer[0-9]*-[0-9]*\.race' /etc/hosts | sort -u | wc -l)
  lookups=$(wc -l </tmp/lookups)
  misses=$(grep -c missed /tmp/lookups || true)
}

# These are the controls. Naive writers can be lucky, so callers repeat them with await.
naive_loses() { contest naive "$@" && test "$kept" -lt "$total"; }
naive_breaks_lookups() { naive_loses "$@" && test "$misses" -gt 0; }

# race DESCRIPTION PLACE... checks that writers in those places lose nothing, and that naive writers there do.
race() {
  local description="$1"
  shift
  await naive_breaks_lookups "$@"
  check "$description, control: naive writers keep $kept of $total updates, and $misses of $lookups lookups fail" \
    test "$errors" = 0
  contest library "$@"
  check "$description: $kept of $total updates are kept" test "$errors" = 0 -a "$kept" = "$total"
  check "$description: $misses of $lookups lookups of localhost fail" test "$lookups" -gt 0 -a "$misses" = 0
}
