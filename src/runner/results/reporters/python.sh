#!/bin/sh
# Stands in for Python: puts gate's reporter back where a script has set PYTHONPATH afresh.
. "${0%/bin/*}/stand-in.sh"
case :${PYTHONPATH-}: in *":$folder/python:"*) ;; *) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$folder/python" ;; esac
# A version manager's own stand-in looks on PATH again, and would come back here.
PATH=$real_path
exec "${0##*/}" "$@"
