#!/bin/sh
# Stands in for `go`: has `go test` report every test as JSON, with no result from its cache.
. "${0%/bin/*}/stand-in.sh"
[ "$1" = test ] || PATH=$real_path exec "$(PATH=$real_path; command -v go)" "$@"
shift
for argument; do
  shift
  case $argument in -failfast | --failfast) ;; *) set -- "$@" "$argument" ;; esac
done
if [ -e "$folder/filter" ]; then set -- -run "$(cat "$folder/filter")" "$@"; fi
report go test -json -count=1 "$@"
