# What the gate asks of an agent's own git folder. It runs in the agent's sandbox, since git obeys that folder's settings.
set -eu
branch=refs/heads/$2
git() { command git -c core.hooksPath=/dev/null "$@"; }

# The user's repository may have moved since the last run.
own=$(sed 's/^gitdir: //' .git)
echo "$3/objects" >"$own/objects/info/alternates"
command git config --file "$own/config" --replace-all include.path "$3/config"

# Prints a commit among these that none of the user's refs leads to, as they are in /tmp/now or were last time.
unshared() { sed 's/.* /^/' /tmp/now "$own/user-branches" | git rev-list -1 --ignore-missing "$@" --stdin; }

case $1 in
  # Brings the user's branches in, as they are now. Standard input has their names and commits.
  enter)
    before=$(git rev-parse --quiet --verify "$branch" || :)
    cat >/tmp/now
    # Commits that the agent has made on its copy of one of them would be lost with it, so they get a branch of their own.
    git for-each-ref --format='%(refname) %(objectname)' refs/heads |
      awk 'FILENAME != "-" { shared[$1]; same[$0]; next } ($1 in shared) && !($0 in same)' /tmp/now "$own/user-branches" - |
      while read -r ref commit; do
        if [ -n "$(unshared "$commit")" ]; then git update-ref "refs/heads/kept-$(git rev-parse --short "$commit")" "$commit"; fi
      done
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
  # Prints the commit that holds the work, and whether the checkout stands there.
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
    echo "$tip $state"
    ;;
  # Prints what kind of work exists only here. Standard input has the user's branches and tags.
  unshared)
    cat >/tmp/now
    if git rev-parse --quiet --verify refs/stash >/dev/null; then
      echo stash
    elif git for-each-ref --format='%(refname) %(objectname)' refs/tags | grep -qvxFf /tmp/now; then
      echo tag
    else
      # No ref leads to what was committed on a detached HEAD and then left.
      left=$(git reflog --format=%gs HEAD | sed -n 's/^checkout: moving from \([0-9a-f]\{40,\}\) to .*/\1/p')
      commit=$(unshared $left --exclude='refs/remotes/*' --all)
      echo "${commit:+commit}"
    fi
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
