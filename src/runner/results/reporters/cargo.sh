#!/bin/sh
# Stands in for `cargo`: has `cargo test` run every test binary, and name every test.
. "${0%/bin/*}/stand-in.sh"
is_test= has_dashes=
for argument; do
  case $argument in +* | -*) ;; test | t) is_test=1; break ;; *) break ;; esac
done
case " $* " in *" --no-run "* | *" --list "*) is_test= ;; esac
[ -n "$is_test" ] || PATH=$real_path exec "$(PATH=$real_path; command -v cargo)" "$@"

for argument; do
  shift
  case $argument in
    -q | --quiet | -v | -vv | --verbose | --nocapture | --no-capture | --no-fail-fast) ;;
    test | t) set -- "$@" "$argument" ${is_test:+--no-fail-fast}; is_test= ;;
    --) set -- "$@" --; has_dashes=1 ;;
    *) set -- "$@" "$argument" ;;
  esac
done
if [ -e "$folder/filter" ]; then
  [ -n "$has_dashes" ] || set -- "$@" --
  set -f
  set -- "$@" $(cat "$folder/filter")
fi
export CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false
report cargo "$@"
