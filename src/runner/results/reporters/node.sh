#!/bin/sh
# Stands in for `node`: puts gate's reporter back where a script has set NODE_OPTIONS afresh.
. "${0%/bin/*}/stand-in.sh"
IFS= read -r options <"$folder/node-options"
case ${NODE_OPTIONS-} in *"$options"*) ;; *) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$options" ;; esac

exec "$(PATH=$real_path; command -v node)" "$@"
