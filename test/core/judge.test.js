import { verify } from 'node:crypto';
import { dsse } from '@sigstore/core';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { preAuthentication } from '../../src/core/evidence/dsse.ts';
import { parseReceipt } from '../../src/core/evidence/receipt.ts';
import { parseJson } from '../../src/core/input/document.ts';
import { classifyBranch } from '../../src/core/judge/branch.ts';
import { judgeChange } from '../../src/core/judge/change.ts';
import { judgeRange } from '../../src/core/judge/range.ts';
import { judgeRuns } from '../../src/core/judge/runs.ts';
import { loadSigner } from '../../src/signing/keys.ts';
import { seal } from '../../src/signing/signer.ts';
import { codesOf } from '../support/expect.js';
import {
  added,
  HEAD,
  jobOf,
  mergeOf,
  observed,
  play,
  policyWith,
  runOf,
  SIGNER,
  sessionOf,
  signedBranch,
  stateOf,
} from '../support/facts.js';
import { makeSigner } from '../support/scene.js';

const claiming = (key, value) => ({ claim: (claim) => Object.assign(claim, { [key]: value }) });
const withWork = (difference) => ({ facts: (work) => Object.assign(work, difference) });
const withHistory = (difference) => ({ facts: (_, { history }) => Object.assign(history, difference) });
const touching = (change) => ({
  facts: ({ commits }) => Object.assign(commits[0], { touched: [...commits[0].touched, change] }),
});
const failedFirst = runOf('fail-first', 1);
const STALE = withWork({ testedTree: '4'.repeat(40) });

/** Each differs from an accepted branch in one way. */
const DIFFERENCES = {
  nothing: [{}],
  'a run with a role from a later release': [{ claim: ({ runs }) => runs.push(runOf('later', 9)) }],
  'a shallow history': [withHistory({ complete: false }), 'history-incomplete'],
  'two merge bases': [withHistory({ mergeBases: ['a', 'b'] }), 'history-unsupported'],
  'a merge that was edited': [withHistory({ editedMerges: [HEAD] }), 'history-unsupported'],
  'nothing is known of the work': [{ facts: (_, facts) => Object.assign(facts, { work: null }) }, 'plan-missing'],
  'a second change': [withWork({ newFolders: ['add', 'other'] }), 'several-plans'],
  'the contract no longer allows the path': [{ contract: { paths: ['spec/**'] } }, 'path-forbidden'],
  "a team's schema that nobody read": [{ contract: { schema: 'team.json' } }, 'plan-invalid'],
  'another file among the evidence': [touching(added('.gate/add/more')), 'surprise-file'],
  'no receipt': [withWork({ receipt: null }), 'receipt-missing'],
  'no envelope': [withWork({ receipt: parseReceipt(Buffer.from('[]')) }), 'receipt-invalid'],
  'no signature': [{ facts: ({ receipt }) => receipt.value.envelope.signatures.pop() }, 'signature-invalid'],
  'an unlisted signer': [{ signer: makeSigner('stranger') }, 'signature-invalid'],
  'a signer whom the contract does not name': [{ contract: { signers: ['lead'] } }, 'signature-invalid'],
  "a tool's statement": [
    { claim: (_, statement) => Object.assign(statement, { predicateType: 'urn:plangate:tool:v1' }) },
    'receipt-invalid',
  ],
  'another id': [claiming('id', 'other'), 'receipt-mismatch'],
  'another contract': [claiming('contract', 'other'), 'receipt-mismatch'],
  'another plan': [claiming('planSha256', '0'), 'receipt-mismatch'],
  'the test failed': [claiming('runs', [failedFirst, runOf('test', 1)]), 'receipt-insufficient'],
  'the test passed once and failed once': [
    { claim: ({ runs }) => runs.push(runOf('test', 1)) },
    'receipt-insufficient',
  ],
  'the test timed out': [
    claiming('runs', [failedFirst, { ...runOf('test', 0), timedOut: true }]),
    'receipt-insufficient',
  ],
  'the test passed first': [claiming('runs', [runOf('fail-first', 0), runOf('test', 0)]), 'receipt-insufficient'],
  'no first run': [claiming('runs', [runOf('test', 0)]), 'receipt-insufficient'],
  'a check that is new': [{ contract: { checks: ['true'] } }, 'receipt-insufficient'],
  'a sandbox that is now required': [{ contract: { sandbox: 'required' } }, 'receipt-insufficient'],
  'another file than the plan writes': [
    {
      claim: ({ changes }) => Object.assign(changes[0], { after: stateOf('y') }),
      facts: ({ changes }) => Object.assign(changes[2], { after: stateOf('y') }),
    },
    'content-mismatch',
  ],
  'a change left out': [claiming('changes', []), 'receipt-mismatch'],
  'a change listed twice': [{ claim: ({ changes }) => changes.push(changes[0]) }, 'receipt-mismatch'],
  'another tree on a base that the target had': [STALE, 'receipt-stale'],
  'another tree on an unknown base': [
    withWork({ testedTree: '4'.repeat(40), signedBase: 'elsewhere' }),
    'receipt-mismatch',
  ],
};

for (const [name, [difference, ...codes]] of Object.entries(DIFFERENCES)) {
  test(`before a merge: ${name}`, async () => {
    const facts = await signedBranch(difference);
    assert.equal(codesOf(judgeChange(facts, mergeOf(facts)).findings), codes);
  });
}

test('each occasion says what a stale or missing receipt means', async () => {
  const [stale, unsigned] = [await signedBranch(STALE), await signedBranch(withWork({ receipt: null }))];
  const origin = { signedChanges: [], changedAfterPlan: [] };
  const range = { name: 'range', laterMerges: [], strict: false, rerun: [], isMergeRetested: false };
  const refuses = (occasion) => [stale, unsigned].map((facts) => judgeChange(facts, occasion).findings.length > 0);
  const table = [
    [{ name: 'commit', workingFiles: [] }, false, false],
    [{ name: 'test', origin }, false, false],
    [{ name: 'sign', atBase: null }, true, true],
    [{ name: 'push', workingFiles: [] }, true, true],
    [mergeOf(stale), true, true],
    [range, false, true],
    [{ ...range, strict: true }, true, true],
    [{ ...range, strict: true, isMergeRetested: true }, false, true],
    [{ name: 'audit', strict: false }, false, true],
    [{ name: 'audit', strict: true }, true, true],
    [{ name: 'show', landing: 'landed' }, false, true],
  ];
  for (const [occasion, ...expected] of table) assert.equal(refuses(occasion), expected, JSON.stringify(occasion));
});

test('the judge calls a change open only where its receipt is still to come', async () => {
  const [signed, unsigned] = [await signedBranch(), await signedBranch(withWork({ receipt: null }))];
  const faulty = await signedBranch({
    facts: (work) => touching(added('other')).facts(Object.assign(work, { receipt: null })),
  });
  const statuses = (occasion) => [signed, unsigned, faulty].map((facts) => judgeChange(facts, occasion).status);
  assert.equal(statuses({ name: 'start' }), ['open', 'open', 'refused']);
  assert.equal(statuses({ name: 'list', landing: 'landed' }), ['verified', 'open', 'refused']);
  assert.equal(statuses(mergeOf(signed)), ['verified', 'refused', 'refused']);
});

test('only a rerun that was complete and passed clears a stale receipt', async () => {
  const facts = await signedBranch(STALE);
  const after = async (...session) =>
    codesOf(judgeChange(facts, mergeOf(facts, { rerun: [await sessionOf(...session)] })).findings);
  assert.equal(await after([observed('test', 0)]), []);
  assert.equal(await after([observed('test', 1)]), ['receipt-stale', 'test-failed']);
  assert.equal(await after([]), ['internal-error', 'receipt-stale']);
  assert.equal(await after([observed('test', 0)], { contract: { checks: ['true'] } }), [
    'internal-error',
    'receipt-stale',
  ]);
});

test('the runs that are needed come in order, and stop at the first fault', async () => {
  const contract = { setup: ['make'], checks: ['lint'], testPaths: ['spec'] };
  const played = async (firstExit, edits = [added('lib/b'), added('spec/b')]) => {
    const asked = [];
    const session = play(await jobOf({ contract, compares: true, edits }), ({ role, edits: applied }) => {
      asked.push(`${role} ${applied.map(({ path }) => path)}`);
      return observed(role, role === 'fail-first' ? firstExit : 0);
    });
    return [...asked, ...codesOf(judgeRuns(session).findings)];
  };
  assert.equal(await played(1), ['setup ', 'fail-first spec/b', 'test lib/b,spec/b', 'check lib/b,spec/b']);
  assert.equal(await played(0), ['setup ', 'fail-first spec/b', 'test-already-passes']);
  // With no edit of the code, the two runs are one, and it can't both fail and pass.
  assert.equal(await played(1, [added('spec/b')]), ['setup ', 'fail-first spec/b', 'test-failed']);
});

test('a verdict cannot be edited', async () => {
  const facts = await signedBranch(STALE);
  const verdict = judgeChange(facts, mergeOf(facts));
  assert.throws(() => verdict.findings.pop(), /Cannot delete/);
  assert.throws(() => Object.assign(verdict, { findings: [] }), /read only/);
});

test("gate's own branches are agents' whatever the policy says, and block when there is none", async () => {
  const policy = await policyWith({}, { agentBranches: ['claude/**', '!agent/**'] });
  const kinds = [['agent/x'], ['claude/x'], ['mine', 'agent/x'], ['mine'], ['my-agent/x'], []].map(
    (names) => classifyBranch(names, policy).holds,
  );
  assert.equal(kinds, ['change', 'change', 'change', 'range', 'range', 'range']);
  assert.is(classifyBranch([undefined], policy, 'agent').holds, 'change');
  const faults = [{ code: 'policy-missing' }];
  assert.equal(
    [classifyBranch(['agent/x'], { faults }).findings, classifyBranch(['mine'], { faults }).findings],
    [faults, []],
  );
});

test("a range refuses an agent's work outside its changes, and a change that cannot be read", async () => {
  const change = { id: 'add', commit: HEAD, facts: await signedBranch(), laterMerges: [] };
  const codes = (changes, ...works) => {
    const agentCommits = works.map((addsWork) => ({ id: HEAD, address: 'bot@example.com', addsWork }));
    return codesOf(
      judgeRange({ displayName: 'mine', changes, agentCommits }, { name: 'push', hasOtherPolicy: false }).findings,
    );
  };
  assert.equal(
    [codes([change], false), codes([change], true), codes([], false)],
    [[], ['plan-missing'], ['plan-missing']],
  );
  assert.equal(codes([change, { id: 'b', commit: HEAD, unreadable: [{ code: 'too-large' }] }]), ['too-large']);
});

test("the signed bytes are DSSE's, as its own example and Sigstore have them", async () => {
  assert.is(
    `${preAuthentication('http://example.com/HelloWorld', Buffer.from('hello world'))}`,
    'DSSEv1 29 http://example.com/HelloWorld 11 hello world',
  );
  process.env.GATE_KEY = SIGNER.pem;
  const { payloadType, payload, signatures } = await seal({ é: 1 }, loadSigner());
  const signed = dsse.preAuthEncoding(payloadType, Buffer.from(payload, 'base64'));
  assert.ok(verify(null, signed, SIGNER.publicKey, Buffer.from(signatures[0].sig, 'base64')));
});

test('any one change to the payload, the signature, the plan or the tree is refused', async () => {
  const facts = await signedBranch();
  const { work } = facts;
  const findingsWith = (difference) =>
    judgeChange({ ...facts, work: { ...work, ...difference } }, { name: 'push', workingFiles: [] }).findings;
  const { envelope } = work.receipt.value;
  const receiptWith = (parts) => ({ receipt: parseReceipt(Buffer.from(JSON.stringify({ ...envelope, ...parts }))) });
  const recoded = (text, edit, alphabet = 'base64') => edit(Buffer.from(text, 'base64')).toString(alphabet);
  const [{ plan, ...only }] = work.commits;
  const [{ sig }] = envelope.signatures;

  assert.equal(
    findingsWith(receiptWith({ signatures: [{ keyid: 'wrong', sig: recoded(sig, (same) => same, 'base64url') }] })),
    [],
  );
  const differences = [
    (flip) => receiptWith({ payload: recoded(envelope.payload, flip) }),
    (flip) => receiptWith({ signatures: [{ sig: recoded(sig, flip) }] }),
    (flip) => ({ commits: [{ ...only, plan: { bytes: flip(plan.bytes), document: parseJson(flip(plan.bytes)) } }] }),
    (flip) => ({ testedTree: flip(Buffer.from(work.testedTree, 'hex')).toString('hex') }),
    (flip) => ({ changes: work.changes.map((change) => ({ ...change, after: `${flip(Buffer.from(change.after))}` })) }),
  ];
  const property = fc.property(
    fc.constantFrom(...differences),
    fc.nat(),
    fc.integer({ min: 1, max: 255 }),
    (differ, at, bits) => {
      const flip = (bytes) =>
        Buffer.from(bytes).map((byte, index) => (index === at % bytes.length ? byte ^ bits : byte));
      assert.ok(findingsWith(differ(flip)).length > 0);
    },
  );
  fc.assert(property, { seed: 20_261_225, numRuns: 1500 });
});

test.run();
