name: plangate
description: Inspects each pull request. Under a policy, refuses agent changes that were not planned, tested and signed.
inputs:
  agents-only:
    description: On a branch that is not an agent's, judge only the changes in it.
    default: "true"
  rerun:
    description: Repeat the tests, their proof and the checks on the merge with the target. It needs no key, and no trust in one.
    default: "false"
  prepare:
    description: Install bubblewrap, and pnpm, yarn, bun, uv or Poetry if the project needs one that the runner lacks.
    default: "true"
  shard:
    description: In a matrix, this job's part of the tests, such as 3/8. In the job after it, "combine".
    default: ""
  strict:
    description: Refuse a branch that is behind the target.
    default: "false"
  comment:
    description: Keep one comment with the report on the pull request. It needs "pull-requests" write permission.
    default: "false"
  status:
    description: Set the commit status "plangate/TARGET", which a later review can change. It needs "statuses" write permission.
    default: "false"
  token:
    description: The token that reads the reviews, and writes the comment and the status.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    # Built from the action's own commit, outside the checkout, so the branch has no say in what judges it.
    - name: Build gate
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && npm run build
    - name: Prepare the runner
      if: inputs.prepare == 'true'
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/scripts/prepare-runner.sh"
    - name: Verify
      shell: bash
      env:
        GATE_AGENTS_ONLY: ${{ inputs.agents-only }}
        GATE_RERUN: ${{ inputs.rerun }}
        GATE_SHARD: ${{ inputs.shard }}
        GATE_STRICT: ${{ inputs.strict }}
        GATE_COMMENT: ${{ inputs.comment }}
        GATE_STATUS: ${{ inputs.status }}
        GATE_GITHUB_TOKEN: ${{ inputs.token }}
      # After exec, no process above the tests has the token in its environment.
      run: exec env -u GATE_GITHUB_TOKEN node "$GITHUB_ACTION_PATH/dist/action.js" <<<"$GATE_GITHUB_TOKEN"
