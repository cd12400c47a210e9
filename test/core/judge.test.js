import { verify } from 'node:crypto';
import { dsse } from '@sigstore/core';
import fc from 'fast-check';
import * as assert from 'uvu/assert';
import { preAuthentication } from '../../src/core/evidence/dsse.ts';
import { parseReceipt } from '../../src/core/evidence/receipt.ts';
import { parseJson } from '../../src/core/input/document.ts';
import { judge } from '../../src/core/judge/change.ts';
import { branchFacts } from '../../src/facts/branch.ts';
import { loadTarget } from '../../src/facts/target/target.ts';
import { withRepository } from '../../src/git/repository.ts';
import { envelopeOn } from '../support/receipts.js';
import { situations } from '../support/situations.js';

const test = situations('the judge and the envelope');

const flipped = (bytes, at, bits) =>
  Buffer.from(bytes).map((byte, index) => (index === at % bytes.length ? byte ^ bits : byte));

test("the signed bytes are DSSE's, as its own example and Sigstore have them", async (scene) => {
  assert.is(
    `${preAuthentication('http://example.com/HelloWorld', Buffer.from('hello world'))}`,
    'DSSEv1 29 http://example.com/HelloWorld 11 hello world',
  );
  await scene.project().change();
  const { payloadType, payload, signatures } = envelopeOn(scene);
  const signed = dsse.preAuthEncoding(payloadType, Buffer.from(payload, 'base64'));
  assert.ok(verify(null, signed, scene.signer.publicKey, Buffer.from(signatures[0].sig, 'base64')));
});

test('any one change to the payload, the signature, the plan or the tree is refused', async (scene) => {
  const { commit } = await scene.project().change();
  const { facts, policy } = await withRepository(scene.dir, async (repository) => {
    const target = await loadTarget(repository);
    return { facts: await branchFacts(repository, target, { name: 'agent/add', commit }), policy: target.policy };
  });
  const findingsWith = (difference) => judge({ ...facts, change: { ...facts.change, ...difference } }, policy).findings;
  const envelope = envelopeOn(scene);
  const receiptWith = (parts) => ({ receipt: parseReceipt(Buffer.from(JSON.stringify({ ...envelope, ...parts }))) });
  const recoded = (text, edit, alphabet = 'base64') => edit(Buffer.from(text, 'base64')).toString(alphabet);
  const [{ plan, ...only }] = facts.change.commits;

  assert.equal(findingsWith({}), []);
  assert.equal(
    findingsWith(
      receiptWith({
        signatures: [{ keyid: 'wrong', sig: recoded(envelope.signatures[0].sig, (same) => same, 'base64url') }],
      }),
    ),
    [],
  );
  const differences = [
    (flip) => receiptWith({ payload: recoded(envelope.payload, flip) }),
    (flip) => receiptWith({ signatures: [{ sig: recoded(envelope.signatures[0].sig, flip) }] }),
    (flip) => ({ commits: [{ ...only, plan: { bytes: flip(plan.bytes), document: parseJson(flip(plan.bytes)) } }] }),
    (flip) => ({ testedTree: flip(Buffer.from(facts.change.testedTree, 'hex')).toString('hex') }),
    (flip) => ({
      changes: facts.change.changes.map((change) => ({ ...change, after: `${flip(Buffer.from(change.after))}` })),
    }),
  ];
  const property = fc.property(
    fc.constantFrom(...differences),
    fc.nat(),
    fc.integer({ min: 1, max: 255 }),
    (differ, at, bits) => {
      assert.ok(findingsWith(differ((bytes) => flipped(bytes, at, bits))).length > 0);
    },
  );
  fc.assert(property, { seed: 20_261_225, numRuns: 1500 });
});

test.run();
