# What the gate asks of an agent's own git folder. It runs in the agent's sandbox, since git obeys that folder's settings.
set -eu
branch=refs/heads/$2
git() { command git -c core.hooksPath=/dev/null "$@"; }

# The user's repository may have moved since the last run.
own=$(sed 's/^gitdir: //' .git)
echo "$3/objects" >"$own/objects/info/alternates"
command git config --file "$own/config" --replace-all include.path "$3/config"

case $1 in
  # Brings the user's branches in, as they are now. Standard input has their names and commits.
  enter)
    before=$(git rev-parse --quiet --verify "$branch" || :)
    cat >/tmp/now
    # Apart, since a branch that has gone may be in the way of a new one's name.
    awk 'FILENAME == "/tmp/now" { kept[$1]; next } !($1 in kept) { print "delete", $1 }' /tmp/now "$own/user-branches" |
      git update-ref --stdin
    sed 's/^/update /' /tmp/now | git update-ref --stdin
    cp /tmp/now "$own/user-branches"
    if [ "$before" != "$(git rev-parse "$branch")" ]; then
      git symbolic-ref HEAD "$branch"
      git reset --quiet
    fi
    ;;
  # Prints the commit that holds the work, and whether the checkout stands there. Last comes any other work that it holds.
  tip)
    tip=$(git rev-parse --quiet --verify "$branch" || git rev-parse --verify HEAD)
    state=elsewhere
    if git merge-base --is-ancestor "$tip" HEAD; then tip=$(git rev-parse HEAD) state=ready; fi
    for file in rebase-merge rebase-apply MERGE_HEAD CHERRY_PICK_HEAD; do
      if [ -e "$(git rev-parse --git-path $file)" ]; then tip=$(git rev-parse "$branch") state=unfinished; fi
    done
    if [ $state = ready ]; then
      git update-ref "$branch" "$tip"
      git symbolic-ref HEAD "$branch"
    fi
    aside=
    if git rev-parse --quiet --verify refs/stash >/dev/null; then aside=stash; fi
    if [ -n "$(sed 's/.* /^/' "$own/user-branches" | git rev-list -1 --ignore-missing --branches "^$tip" --stdin)" ]; then aside=branch; fi
    if [ -f .gitmodules ] && git status --porcelain=v2 --ignore-submodules=none | grep -q '^1 .. S'; then aside=submodule; fi
    echo "$tip $state $aside"
    ;;
  # Prints the branch's tree with the files that standard input names, as they are on disk.
  tree)
    export GIT_INDEX_FILE=/tmp/gate-index
    git read-tree "$branch" </dev/null
    git update-index --add --remove --replace -z --stdin
    git write-tree
    ;;
  # Prints the objects that the user's repository lacks.
  pack)
    git pack-objects --revs --local --stdout --quiet
    ;;
esac
