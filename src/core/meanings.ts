import type { FindingCode, NoteCode } from './codes.js';

/** What each code means, for `gate explain` and for the manual's table of codes. */
export const MEANINGS: Record<FindingCode | NoteCode, string> = {
  'plan-invalid':
    'The plan does not fit the contract. It may name too many files, or use a kind of entry that is not allowed.',
  'plan-missing': "An agent's work has no plan. The plan must be committed before the work.",
  'several-plans': 'The branch holds more than one change. One branch holds one change.',
  'plan-changed': 'The plan was edited after it was committed, in a way that the contract does not allow.',
  'path-unrequested': 'You limited the plan with --only, and it names another file.',
  'frozen-file': 'The change edits or deletes a file that the contract lists under "frozen".',
  'empty-change': 'The change has nothing to land. None of its planned files differs from the target.',
  'surprise-file':
    'A file was added, changed or deleted, and the plan does not name it. An agent or a test may have done that.',
  'content-mismatch': 'A file is not what the plan says that it should be, or a test command has changed it.',
  'test-already-passes': 'The change has no proving test. No test that passes with it was seen to fail without it.',
  'test-failed': 'A test fails with the change in place.',
  'no-tests-ran':
    'The test command did not report whole results, its results disagree with its own summary, or no test passed. The code may have left the process early.',
  'test-retired':
    "The change retires a test: one of the target's tests does not pass on the new code. Deleting, skipping or rewriting that test does not hide this.",
  'test-timeout': 'A command ran for longer than "timeoutSeconds".',
  'install-failed': 'The change edits a list of dependencies, and installing them failed.',
  'check-failed': 'One of the contract\'s "checks" failed.',
  'approval-needed':
    'The change is tested and signed, but a person must look at it. It touches a review path, or it retires a test.',
  'receipt-missing': 'The change has not been tested and signed yet.',
  'receipt-invalid': 'The receipt cannot be read.',
  'signature-invalid': "The signature is damaged, or its key is not in the target's policy.",
  'receipt-insufficient':
    'The receipt shows less than the contract now asks for. The contract may have gained a check.',
  'receipt-mismatch': 'The branch is not what was signed. It was changed after the receipt was written.',
  'receipt-stale': 'The signed edits are intact, but the code around them has moved. Nobody has tested this very tree.',
  'history-unsupported': 'The branch is not one line of commits, or it has a merge that was edited by hand.',
  'merge-conflict': 'The change does not merge cleanly with the target.',
  'policy-moved':
    'The change needs a newer policy than the commit that it builds on has. A later audit would refuse it.',
  'model-no-plan':
    'The model answered, but not with a plan. It refused, was cut off, or did not read the whole prompt.',
  'agent-failed': 'The agent under `gate work` ended with an error. Nothing was signed, and its work is kept.',
  'too-large': 'A plan, a receipt, a report or a history is over one of the fixed limits.',
  'proposal-invalid': "A proposal for a maintenance tool does not match that tool's entry in the policy.",
  'dry-run-failed': "A maintenance tool's dry run failed, so the tool was not run.",
  'state-unsafe': 'A maintenance tool was not run, because other work is using the same files.',
  'tool-failed': 'A maintenance tool ran and failed.',
  'postcondition-failed': 'A maintenance tool ran, but did not have the effect that the policy describes.',

  usage: 'The command line is not one that gate can act on.',
  'policy-missing': "The target has no policy. Gate reads it from the target's commit, never from your working files.",
  'policy-invalid': 'The policy on the target has a fault. The message names the key.',
  'key-missing': 'Gate has no key to sign with.',
  'key-unlisted': 'Your key is not one that the policy on the target accepts.',
  'name-taken': 'Another change has this id.',
  'history-incomplete': 'This clone is shallow, and lacks commits that gate must see.',
  'command-not-found': 'A program could not be started. That says nothing about the change.',
  'setup-failed': 'The checkout for the tests could not be prepared.',
  'sandbox-unavailable': 'A sandbox is needed, and bubblewrap is missing or does not work here.',
  'model-unavailable': 'The model could not be asked, or its server answered with an error.',
  'git-failed': 'Git reported an error.',
  'hooks-inactive': "Git does not run gate's hooks in this checkout.",
  'checkout-busy': 'Gate would have to overwrite or remove work that is not saved, or the checkout is in use.',
  'branch-moved': 'Someone moved the branch while gate was working.',
  'io-failed': 'A file could not be read or written.',
  interrupted:
    'Gate was told to stop, as by Ctrl-C. It has undone what it had begun, unless a note says otherwise or a maintenance tool was running.',
  'internal-error': 'Gate has met a fault in its own code.',

  'path-escape': 'A path leaves the repository, enters .git, or goes through a symlink or a submodule.',
  'path-forbidden': 'A path is outside the contract, or it is the policy, a schema of the policy or .gate/.',
  'test-forbidden': 'The plan names a test command that the contract does not list.',
  'tool-forbidden': 'The proposal names a maintenance tool that the policy does not list.',

  'behind-target': 'The target has moved on since the change was tested.',
  'existing-test-changed': 'The change edits a test file that the target already has.',
  'plan-amended': 'Files were added to the plan, or dropped from it, after it was first committed.',
  'edit-untested': 'The tests still pass when this edit is undone.',
  'test-removed': 'A test of the target still passes on the new code, but the change no longer runs it.',
  'test-quarantined': 'A test failed, and the contract lets it fail.',
  'baseline-incomplete': "The target's own tests did not run to their end.",
  'results-unread':
    'No result of a single test was read, so a deleted or weakened test is not caught. Under a policy this is only a note.',
  'test-weakened':
    "One of the target's tests checks less than it did. It is a note, except in `gate inspect` with no policy.",
  'suspect-code':
    'New code may be written for the tests alone, or be left undone. It is a note, except for some kinds in `gate inspect` with no policy.',
  'test-hollow': 'A new test is skipped, or passes whatever the new code does. It is not proving.',
  'unread-file': 'A file was not read for weak tests and suspect code.',
  'service-failed': 'One of the contract\'s "services" did not start, or died. That says nothing about the change.',
  'shard-missing': 'The files for --combine are not those of all the shards of this very comparison.',
  'test-flaky': 'A test failed in one attempt and passed in another. The change is not blamed for it.',
  rebased: '`gate update` gave the commits new ids, since no merge would do.',
  'reviews-unread': 'The forge did not say who has approved the pull request, so nobody counts as having done so.',
  'not-inspected': 'The policy lists this branch under "inspect", and the check ran no tests.',
  'test-already-failing': 'A test fails on the target and still fails. The change is not blamed for it.',
  'link-stale': 'A linked folder, such as node_modules, does not hold what the lockfile of the tested tree says.',
  unsandboxed: 'Tests, or the agent, ran without a sandbox. They could read your signing key.',
  'submodule-empty': 'A submodule stayed empty, because the main checkout does not have it.',
  'link-unmatched': 'The contract\'s "link" names a folder that the main checkout does not have.',
  'uncommitted-work': 'These files differ from the commit, and only the commit was tested.',
  'work-kept': '`gate work` has kept its checkout, since it holds work that is not on a signed branch.',
  'context-omitted': 'The prompt leaves out the text of some files.',
  'model-unset': 'No model is set. Only `gate plan`, `gate run GOAL` and `gate tool run REQUEST` need one.',
  'manual-step': 'Something is left for you to do. The message says what.',
};
