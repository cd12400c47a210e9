# plangate: finds `gate` and Node, and hands a git hook over to them. The rules are in `gate`.
# `gate install` writes this file, and `gate uninstall` removes it.

# plangate HOOK: ends the calling script if the gate says no. Later lines get the hook's input again.
plangate() {
  plangate_input=
  if [ "$1" = pre-push ]; then plangate_input=$(cat); fi
  plangate_replay
  (plangate_exec "$1") || exit
  plangate_replay
}

# plangate_earlier HOOK ARGUMENT...: runs the hook that the gate's shim took the place of.
plangate_earlier() {
  CDPATH='' cd -P -- "${0%/*}" && plangate_folder=$PWD && cd "$OLDPWD" || exit
  case $plangate_folder in
    */_) plangate_displaced "$@" ;;
    *) plangate_chain "$plangate_folder.before-gate" "$@" ;;
  esac
}

# plangate_displaced HOOK ARGUMENT...: runs the hook that switching husky on has switched off.
plangate_displaced() {
  plangate_folder=$(git config gate.displacedHooks || echo /nonexistent)
  # A script that is itself in that folder would call itself without end.
  [ "$plangate_folder" -ef "${0%/*}" ] || plangate_chain "$plangate_folder" "$@"
}

plangate_chain() {
  plangate_hook=$1/$2
  shift 2
  if [ -x "$plangate_hook" ]; then "$plangate_hook" "$@" || exit; fi
  plangate_replay
}

plangate_replay() {
  [ -n "${plangate_input-}" ] || return 0
  exec <<INPUT
$plangate_input
INPUT
}

plangate_exec() {
  # A desktop git client has a bare PATH.
  if ! command -v node >/dev/null 2>&1; then
    PATH=$PATH:$(git config gate.nodeFolder || echo /usr/bin):/opt/homebrew/bin:/usr/local/bin:$HOME/.volta/bin
    for folder in "${NVM_DIR:-$HOME/.nvm}"/versions/node/v2*/bin; do PATH=$PATH:$folder; done
    export PATH
  fi
  if command -v node >/dev/null 2>&1; then
    # A linked worktree has no node_modules of its own.
    if [ -d .git ]; then main=.; else main=$(git rev-parse --git-common-dir)/..; fi
    script=$main/node_modules/plangate/dist/gate.cjs
    if [ -f "$script" ]; then exec node "$script" hook "$1"; fi
    if command -v gate >/dev/null 2>&1; then exec gate hook "$1"; fi
    script=$(git config gate.script || :)
    if [ -f "$script" ]; then exec node "$script" hook "$1"; fi
  fi
  echo "Blocked: the $1 hook cannot find gate, or Node to run it." >&2
  echo "Hint: install plangate (\`npm install\` in the main checkout, or globally), then run \`gate install\` in a terminal." >&2
  exit 2
}
