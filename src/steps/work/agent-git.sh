# What the gate asks of an agent's own git folder. It runs in the agent's sandbox, since git obeys that folder's settings.
set -eu
branch=refs/heads/$2
git() { command git -c core.hooksPath=/dev/null "$@"; }

# The user's repository may have moved since the last run.
own=$(sed 's/^gitdir: //' .git)
echo "$3/objects" >"$own/objects/info/alternates"
command git config --file "$own/config" --replace-all include.path "$3/config"

case $1 in
  # Brings the user's branches in, as they are now. Standard input has their updates.
  enter)
    before=$(git rev-parse --quiet --verify "$branch" || :)
    git update-ref --stdin
    if [ "$before" != "$(git rev-parse "$branch")" ]; then
      git symbolic-ref HEAD "$branch"
      git reset --quiet
    fi
    ;;
  # Prints the commit that holds the work, and whether the checkout stands there. An agent may have made a branch of its own.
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
    echo "$tip $state $(git rev-parse --quiet --verify refs/stash || :)"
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
