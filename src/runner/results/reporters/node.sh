#!/bin/sh
# Stands in for `node`: puts gate's reporter back where a script has set NODE_OPTIONS afresh.
. "${0%/bin/*}/stand-in.sh"
IFS= read -r options <"$folder/node-options"
case ${NODE_OPTIONS-} in *"$options"*) ;; *) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$options" ;; esac

# node:test lets a lone reporter go without a destination, and beside gate's it is no longer alone.
case $options in *--test-reporter*)
  case " $* " in *" --test-reporter-destination"*) ;; *" --test-reporter"*) set -- --test-reporter-destination=stdout "$@" ;; esac
esac
exec "$(PATH=$real_path; command -v node)" "$@"
