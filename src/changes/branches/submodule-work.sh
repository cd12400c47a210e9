# Prints the submodules of this checkout that hold an edit, a commit, a tag or a stash of their own.
# What a submodule had when gate cloned it is below refs/gate/.
set -eu
[ -f .gitmodules ] || exit 0
git submodule foreach --quiet --recursive '
  set -e
  edits=$(git status --porcelain --untracked-files=normal)
  commits=$(git rev-list -1 --all --not --remotes --glob="refs/gate/*")
  tags=$(git for-each-ref --format="%(objectname) %(refname:lstrip=2)" refs/tags)
  known=$(git for-each-ref --format="%(objectname) %(refname:lstrip=3)" refs/gate/tags)
  [ -z "$edits$commits" ] && [ "$tags" = "$known" ] || echo "$displaypath"
'
