#!/bin/sh
# Stands in for `go`: has `go test` report every test as JSON, with no result from its cache.
. "${0%/bin/*}/stand-in.sh"
go=$(PATH=$real_path; command -v go)

# -C must be the first flag, before or after the command. It does what cd does.
case ${1-} in
  -C | --C) cd "$2" && shift 2 || exit ;;
  -C=* | --C=*) cd "${1#*=}" && shift || exit ;;
esac
command=${1-}
[ $# = 0 ] || shift
case ${1-} in
  -C | --C) cd "$2" && shift 2 || exit ;;
  -C=* | --C=*) cd "${1#*=}" && shift || exit ;;
esac

# Go puts itself first on the PATH of a program that it starts, where a wrapper such as gotestsum would miss this script.
case "$command $*" in
  "tool -n "*) ;;
  "tool "*gotestsum*)
    options=
    while case $1 in -*) true ;; *) false ;; esac do options="$options $1" && shift; done
    program=$(PATH=$real_path "$go" tool $options -n "$1") && shift && exec "$program" "$@"
    exit
    ;;
  "run "*gotestsum*) exec "$go" run -exec "env 'PATH=$PATH'" "$@" ;;
esac
[ "$command" = test ] || PATH=$real_path exec "$go" ${command:+"$command"} "$@"

for argument; do
  shift
  case $argument in -failfast | --failfast) ;; *) set -- "$@" "$argument" ;; esac
done
if [ -e "$folder/filter" ]; then set -- -run "$(cat "$folder/filter")" "$@"; fi
if [ -e "$folder/skip" ]; then set -- -skip "$(cat "$folder/skip")" "$@"; fi
# gotestsum asks for a failed test again with -test.run, but only if it has seen the first run fail.
if { cat "/proc/$PPID/cmdline" || ps -o args= -p $PPID; } 2>/dev/null | grep -q -e --rerun-fails; then
  case " $* " in *" -test.run="*) heading='plangate: rerun' ;; *) tells_exit=1 ;; esac
fi
report go test -json -count=1 "$@"
