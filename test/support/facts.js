// Facts for the pure judge, made without git: the sample project's change, as `gate run` would sign it.
import { parseReceipt, receiptStatement } from '../../src/core/evidence/receipt.ts';
import { parseJson } from '../../src/core/input/document.ts';
import { stepsOf } from '../../src/core/judge/steps.ts';
import { sha256, stateOfContent } from '../../src/core/objects/ids.ts';
import { parsePolicy } from '../../src/core/policy/policy.ts';
import { keyOf } from '../../src/core/runs/run.ts';
import { envelopeOf, PLAN, RECEIPT } from './receipts.js';
import { ADD_TEST, BROKEN, MENDED, plan, TEST } from './sample.js';
import { makeSigner } from './scene.js';

export const [BASE, HEAD, TREE] = ['1', '2', '3'].map((digit) => digit.repeat(40));
export const SIGNER = makeSigner('tester');

export const stateOf = (text) => stateOfContent('100644', Buffer.from(text), BASE);
export const added = (path, text = 'x') => ({ path, before: null, after: stateOf(text) });
export const planFileOf = (value) => {
  const bytes = Buffer.from(JSON.stringify(value));
  return { bytes, document: parseJson(bytes) };
};

export async function policyWith(contract = {}, top = {}) {
  const usual = { paths: ['lib/**', 'spec/**'], tests: [TEST], edits: ['content', 'replace', 'delete', 'open'] };
  const file = { version: 1, signers: [SIGNER.entry], contracts: { default: { ...usual, ...contract } }, ...top };
  const { value, problem } = await parsePolicy('.gaterc.json', Buffer.from(JSON.stringify(file)));
  if (problem) throw new Error(problem);
  return value;
}

export function baseWith(more = {}) {
  const files = Object.entries({ 'lib/add.sh': BROKEN, 'spec/add.sh': ADD_TEST, 'NOTES.txt': 'notes\n', ...more });
  const folders = new Map();
  for (const [path] of files) {
    for (const { index } of path.matchAll(/\//g))
      folders.set(path.slice(0, index), [...(folders.get(path.slice(0, index)) ?? []), path]);
  }
  return {
    commit: BASE,
    states: new Map([
      ...files.map(([path, text]) => [path, stateOf(text)]),
      ...[...folders.keys()].map((path) => [path, `040000 ${TREE}`]),
    ]),
    contents: new Map(files.map(([path, text]) => [path, Buffer.from(text)])),
    folders,
  };
}

export const runOf = (role, exitCode, command = TEST) => ({ role, command, exitCode, durationMs: 1, outputSha256: '' });

/** `claim` edits the statement before it is signed, and `facts` edits the result. */
export async function signedBranch({ contract, top, files = {}, claim, signer = SIGNER, facts: edit } = {}) {
  const written = Object.entries(files);
  const planFile = planFileOf(plan(...plan().files, ...written.map(([path, content]) => ({ path, content }))));
  const edits = [
    { path: 'lib/add.sh', before: stateOf(BROKEN), after: stateOf(MENDED) },
    ...written.map((file) => added(...file)),
  ];
  const statement = receiptStatement(TREE, {
    id: 'add',
    contract: 'default',
    planSha256: sha256(planFile.bytes),
    baseCommit: BASE,
    changes: structuredClone(edits),
    runs: [runOf('fail-first', 1), runOf('test', 0)],
    sandbox: 'none',
    signedAt: '2026-01-01T00:00:00Z',
    gateVersion: '0',
  });
  claim?.(statement.predicate, statement);
  const changes = [added(PLAN), added(RECEIPT), ...edits];
  const facts = {
    displayName: 'agent/add',
    branch: 'agent/add',
    policy: await policyWith(contract, top),
    history: {
      complete: true,
      mergeBases: [BASE],
      nodes: [{ id: HEAD, tree: TREE, parents: [BASE] }],
      editedMerges: [],
    },
    work: {
      newFolders: ['add'],
      changes,
      commits: [{ id: HEAD, touched: changes, added: changes, plan: planFile }],
      base: baseWith(),
      teamSchema: null,
      receipt: parseReceipt(Buffer.from(JSON.stringify(envelopeOf(statement, signer)))),
      approval: null,
      testedTree: TREE,
      signedBase: 'in-target',
    },
  };
  edit?.(facts.work, facts);
  return facts;
}

/** A merge that puts on the target just what the branch changes. */
export const mergeOf = ({ work }, more = {}) => ({
  name: 'merge',
  landing: { behind: false, conflicts: [], merged: { tree: TREE, changes: work?.changes ?? [] } },
  strict: false,
  rerun: [],
  ...more,
});

/** What the runner would report of a command that ends so and leaves nothing. */
export const observed = (role, exitCode, more = {}) => ({
  ...runOf(role, exitCode),
  treeId: TREE,
  outcome: { ending: 'complete' },
  runnerExits: [],
  tests: [],
  buildErrors: [],
  tail: '',
  leftovers: [],
  ...more,
});

export async function jobOf({ contract, ...job } = {}) {
  const { contracts } = await policyWith(contract);
  const usual = { settings: contracts.default, command: TEST, baseCommit: BASE, edits: [] };
  return { ...usual, compares: false, mayRemember: true, messagePrefix: '', ...job };
}

/** Gives each run that the job asks for, once, until `answer` has none. */
export function play(job, answer, references = new Map()) {
  const runs = new Map();
  const steps = stepsOf(job, references);
  for (let step = steps.next(); !step.done; ) {
    const run = runs.get(keyOf(step.value)) ?? answer(step.value, [...runs.values()]);
    if (!run) break;
    runs.set(keyOf(step.value), run);
    step = steps.next(run);
  }
  return { job, references, runs, probe: {}, sandbox: 'none', notes: [] };
}

export const sessionOf = async (runs, job) =>
  play(await jobOf(job), ({ role }) => runs.find((run) => run.role === role));
