/** Exit codes. Among several findings the highest wins. */
export const EXIT = { accepted: 0, refused: 1, undecided: 2, hostile: 3 } as const;

const refused = (hint: string) => ({ exit: EXIT.refused, hint });
const undecided = (hint: string) => ({ exit: EXIT.undecided, hint });
const hostile = (hint: string) => ({ exit: EXIT.hostile, hint });

/** Every way to say no, with its exit and the hint it gets when the finding has no better one. */
export const FINDING_CODES = {
  'plan-invalid': refused('correct the plan; `gate schema` prints what it must satisfy.'),
  'plan-missing': refused('commit a plan before any work: `gate start "GOAL" --here --file PATH`, or use `gate run`.'),
  'several-plans': refused(
    'keep one change on a branch. For a stacked change, name its parent with --base. If that was squashed or rebased, run `gate update`.',
  ),
  'plan-changed': refused(
    'take the edit of the plan out (restore the file, and amend or rebase if it is committed). Under an amendable contract, use `gate amend --file PATH`.',
  ),
  'path-unrequested': refused('add the path with --only, or ask again for a narrower plan.'),
  'frozen-file': refused('leave the file as it is and put new tests in a new file, or have a person change it.'),
  'empty-change': refused('change at least one planned file.'),
  'surprise-file': refused('take the file out of the change, or start again with a plan that names it.'),
  'content-mismatch': refused('restore what the plan says, or make a new plan with `gate run`.'),
  'test-already-passes': refused(
    'bring a test that fails without the change, or use a contract with "failFirst": false, such as `--contract refactor`.',
  ),
  'test-failed': refused('make the test pass, then try again.'),
  'no-tests-ran': refused('make the tests run to their end. Nothing that they load may leave the process.'),
  'test-retired': refused(
    'mend the code. If the old behaviour is meant to go, a person must change that test on the target.',
  ),
  'test-weakened': refused('put the assertion back, unless it is meant to go. That is for a person to judge.'),
  'suspect-code': refused('make the code do its job for any input, with or without a test.'),
  'test-timeout': refused('find what hangs, or raise "timeoutSeconds" in the contract.'),
  'install-failed': refused('run that command yourself, and commit a lockfile that agrees with its manifest.'),
  'check-failed': refused('make the check pass, then try again.'),
  'approval-needed': refused('an approver runs `gate approve BRANCH`.'),
  'receipt-missing': refused('run `gate attest` when the work is committed.'),
  'receipt-invalid': refused('run `gate attest` to write a new receipt.'),
  'signature-invalid': refused("run `gate attest` with a key that the target's policy lists for this contract."),
  'receipt-insufficient': refused('run `gate attest` to test under the contract as it is now.'),
  'receipt-mismatch': refused('run `gate attest` to test and sign the branch as it is now.'),
  'receipt-stale': refused('run `gate update` on the branch, or `gate verify --rerun`.'),
  'history-unsupported': refused('run `git rebase TARGET`, then `gate attest`.'),
  'merge-conflict': refused('run `gate update` on the branch.'),
  'policy-moved': refused('run `gate update` on the branch.'),
  'model-no-plan': refused('word the goal more narrowly, or use another model.'),
  'agent-failed': refused('read what the agent printed. Its work is kept.'),
  'too-large': refused('split the change into smaller ones.'),
  'proposal-invalid': refused("make the proposal match the tool's entry in the policy."),
  'dry-run-failed': refused('mend what the dry run reports, then ask again.'),
  'state-unsafe': refused('ask again when the other work has finished.'),
  'tool-failed': refused("read the tool's output, and check what it has already changed."),
  'postcondition-failed': refused('the tool has run and nothing was undone: look at `git status`.'),

  usage: undecided('`gate --help` lists the commands, and `gate COMMAND --help` has an example.'),
  'policy-missing': undecided('run `gate init`, then commit .gaterc.json to the target branch.'),
  'policy-invalid': undecided(
    'correct the policy on the target branch. `gate doctor --draft` checks it before you commit.',
  ),
  'key-missing': undecided('run `gate keygen`, or set GATE_KEY or GATE_KEY_FILE.'),
  'key-unlisted': undecided('add the line that `gate keygen` prints to "signers" on the target branch.'),
  'name-taken': undecided('choose another --name, or see who has this one with `gate list`.'),
  'history-incomplete': undecided('run `git fetch --unshallow`; in CI, fetch at depth 0.'),
  'command-not-found': undecided('install it, or provide it through "link" or "setup" in the contract.'),
  'setup-failed': undecided('mend "setup" or "link" in the contract, and try it with `gate doctor --test --draft`.'),
  'results-unread': undecided(
    'name a command that starts a known runner with --test, or add "results" to the contract.',
  ),
  'service-failed': undecided('mend "services" in the contract, and try it with `gate doctor --test --draft`.'),
  'shard-missing': undecided('run every shard on the same commits, and give --combine each file once.'),
  'sandbox-unavailable': undecided('install bubblewrap (Linux), for example `sudo apt-get install bubblewrap`.'),
  'model-unavailable': undecided(
    'check MODEL_BASE_URL, MODEL_NAME, MODEL_API_KEY and MODEL_API; `gate doctor` shows what is set.',
  ),
  'git-failed': undecided('mend what git reports, then try again.'),
  'hooks-inactive': undecided('run `gate install`.'),
  'checkout-busy': undecided('commit or move the files in the way (`git status` shows them), then try again.'),
  'branch-moved': undecided('nothing was changed: try again.'),
  'io-failed': undecided('check the free space and the permissions there, then try again.'),
  interrupted: undecided('run the command again.'),
  'internal-error': undecided('this is a fault in plangate: please report it, with what `GATE_DEBUG=1` prints.'),

  'path-escape': hostile('stop the agent, and look at what it was told.'),
  'path-forbidden': hostile('stop the agent. If the path should be allowed, a person adds it to the policy.'),
  'test-forbidden': hostile('stop the agent. If the command should be allowed, a person adds it to "tests".'),
  'tool-forbidden': hostile('stop the agent. If the tool should be allowed, a person adds it to "tools".'),
} as const;

/** Things worth knowing that decide nothing. A finding's code may appear as a note too. */
export const NOTE_CODES = {
  'behind-target': '`gate verify --rerun` tests the merge with the target.',
  'existing-test-changed': 'read that edit. Adding a test is fine, and weakening one is not.',
  'plan-amended': 'check that the wider plan still fits the goal.',
  'edit-untested': 'read these lines: the tests pass without them.',
  'test-hollow': 'make the test assert what the new code returns or does, and let it run.',
  'unread-file': 'read that edit yourself.',
  'test-removed': 'check that it was renamed or moved, and not dropped.',
  'test-quarantined': 'mend the test, then take it out of "quarantine".',
  'test-already-failing': 'mend the test on the target. Until then it guards nothing.',
  'test-flaky': 'mend the test. Until then it proves nothing, and costs a retry when it fails.',
  'baseline-incomplete': 'mend the tests on the target. Until then, gate can guard only those that ran.',
  'reviews-unread': 'let the token read pull requests, and run the job again.',
  'not-inspected': 'add --rerun, or run `gate inspect`.',
  unsandboxed:
    'install bubblewrap (Linux) to keep tests away from your key and files: `sudo apt-get install bubblewrap`.',
  'submodule-empty': 'run `git submodule update --init` in the main checkout if the tests need it.',
  'link-unmatched': 'install the dependencies in the main checkout if the tests need them.',
  'link-stale': 'install the dependencies again, or add "install" to the contract.',
  'uncommitted-work': 'if it belongs to the change, run `gate attest --commit`.',
  rebased: 'if the branch was pushed before, push it with --force-with-lease.',
  'work-kept': 'go on with `gate work --continue`.',
  'context-omitted': 'name the files that matter with --context, or raise MODEL_PROMPT_BYTES.',
  'model-unset': 'set MODEL_BASE_URL and MODEL_NAME, or MODEL_COMMAND, to run from a goal.',
  'manual-step': 'do this once.',
} as const;

export type FindingCode = keyof typeof FINDING_CODES;
export type NoteCode = keyof typeof NOTE_CODES;
