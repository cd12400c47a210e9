- id: plangate
  name: plangate
  description: Refuses a commit on an agent branch that its plan does not cover. It needs `gate` on PATH.
  # Git sets that variable for a commit alone, so other stages and runs in CI skip the hook.
  entry: sh -c 'test -z "$GIT_INDEX_FILE" || gate hook pre-commit'
  language: system
  always_run: true
  pass_filenames: false
