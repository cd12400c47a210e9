import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import fc from 'fast-check';
import * as assert from 'uvu/assert';
import { approvalStatement, parseApproval } from '../../src/core/evidence/approval.ts';
import { PAYLOAD_TYPE, preAuthentication } from '../../src/core/evidence/dsse.ts';
import { isSshSignature } from '../../src/core/evidence/ssh-signature.ts';
import { hashOfList } from '../../src/core/evidence/test-lists.ts';
import { judgeChange } from '../../src/core/judge/change.ts';
import { sha256 } from '../../src/core/objects/ids.ts';
import { hunksOf } from '../../src/core/runs/hunks.ts';
import { accepted, codesOf } from '../support/expect.js';
import { added, mergeOf, observed, policyWith, sessionOf, signedBranch } from '../support/facts.js';
import { situations } from '../support/situations.js';
import { sshKeyIn, sshSign } from '../support/ssh.js';

const test = situations('approvals and hunks');
const withSsh = test.needs('ssh-keygen');
const MESSAGE = Buffer.from('message');

withSsh('what stock ssh-keygen signs is recognised, for that key, message and namespace only', (scene) => {
  const types = [['ed25519'], ['rsa', '-b', '2048'], ...['256', '384', '521'].map((bits) => ['ecdsa', '-b', bits])];
  const keys = types.map((type, index) => sshKeyIn(scene.top, `key${index}`, { type }));
  for (const key of keys) {
    const signature = sshSign(key, MESSAGE);
    const holds = (text, namespace = 'plangate', message = MESSAGE) =>
      isSshSignature(text, key.entry.key, namespace, message);
    assert.equal([holds(signature), holds(sshSign(key, MESSAGE, 'plangate', '-O', 'hashalg=sha256'))], [true, true]);
    assert.equal(
      [
        holds(sshSign(key, MESSAGE, 'git')),
        holds(signature, 'git'),
        holds(signature, 'plangate', Buffer.from('other')),
      ],
      [false, false, false],
    );
    assert.equal(
      keys.filter(({ entry }) => isSshSignature(signature, entry.key, 'plangate', MESSAGE)),
      [key],
    );

    const bytes = Buffer.from(signature.replace(/-.*-/g, ''), 'base64');
    const damaged = fc.property(
      fc.nat(bytes.length - 1),
      fc.integer({ min: 1, max: 255 }),
      fc.boolean(),
      (at, bits, isCut) =>
        !holds(
          armoured(isCut ? bytes.subarray(0, at) : bytes.map((byte, index) => (index === at ? byte ^ bits : byte))),
        ),
    );
    fc.assert(damaged, { seed: 1, numRuns: 200 });
  }
});

const armoured = (bytes) =>
  `-----BEGIN SSH SIGNATURE-----\n${Buffer.from(bytes).toString('base64')}\n-----END SSH SIGNATURE-----\n`;
const wire = (...parts) =>
  Buffer.concat(
    parts
      .map((part) => Buffer.from(part))
      .flatMap((part) => [Buffer.from(part.length.toString(16).padStart(8, '0'), 'hex'), part]),
  );
const hash = (name, bytes) => createHash(name).update(bytes).digest();

withSsh(
  "a hardware key's signature, made in software, passes stock ssh-keygen, and counts for gate if the key was touched",
  async (scene) => {
    for (const [type, algorithm, options, isTouched] of [
      ['sk-ssh-ed25519@openssh.com', 'ed25519', undefined, true],
      ['sk-ssh-ed25519@openssh.com', 'ed25519', undefined, false],
      ['sk-ecdsa-sha2-nistp256@openssh.com', 'ec', { namedCurve: 'P-256' }, true],
      ['sk-ecdsa-sha2-nistp256@openssh.com', 'ec', { namedCurve: 'P-256' }, false],
    ]) {
      const { privateKey, publicKey } = generateKeyPairSync(algorithm, options);
      const [x, y] = ['x', 'y'].map((name) =>
        Buffer.from(publicKey.export({ format: 'jwk' })[name] ?? '', 'base64url'),
      );
      const blob = options
        ? wire(type, 'nistp256', Buffer.concat([Buffer.of(4), x, y]), 'ssh:')
        : wire(type, x, 'ssh:');
      const [signed, touch] = [
        Buffer.concat([Buffer.from('SSHSIG'), wire('plangate', '', 'sha512', hash('sha512', MESSAGE))]),
        Buffer.of(Number(isTouched), 0, 0, 0, 7),
      ];
      const raw = sign(
        options ? 'sha256' : null,
        Buffer.concat([hash('sha256', 'ssh:'), touch, hash('sha256', signed)]),
        { key: privateKey, dsaEncoding: 'ieee-p1363' },
      );
      const inner = options
        ? wire(...[raw.subarray(0, 32), raw.subarray(32)].map((number) => Buffer.concat([Buffer.of(0), number])))
        : raw;
      const signature = armoured(
        Buffer.concat([
          Buffer.from('SSHSIG\0\0\0\x01'),
          wire(blob, 'plangate', '', 'sha512', Buffer.concat([wire(type, inner), touch])),
        ]),
      );
      const line = `${type} ${blob.toString('base64')}`;
      const args = [
        '-Y',
        'verify',
        '-f',
        scene.input(`lead ${line}\n`),
        '-I',
        'lead',
        '-n',
        'plangate',
        '-s',
        scene.input(signature),
      ];
      accepted(await scene.at(scene.top).launch('ssh-keygen', args, { input: MESSAGE }).ended);
      assert.equal(
        [MESSAGE, Buffer.from('other')].map((message) => isSshSignature(signature, line, 'plangate', message)),
        [isTouched, false],
      );
      const { approvers } = await policyWith({}, { approvers: [{ name: 'lead', key: `no-touch-required ${line}` }] });
      assert.ok(isSshSignature(signature, approvers[0].key, 'plangate', MESSAGE));
    }
  },
);

/** A change that touches a review path and retires `old`, with an approval that `edit` may spoil. */
async function approvedBranch(key, { edit, approvers = [key.entry], retired = ['old'], contract } = {}) {
  const facts = await signedBranch({
    contract: { reviewPaths: ['**'], results: 'node', retiring: 'review', ...contract },
    top: { approvers },
    files: { '.ci/run': 'x' },
    claim: (claim) =>
      Object.assign(claim, { tests: { passed: 1, skipped: 0, proving: ['new'], retired, removed: [] } }),
  });
  const { work } = facts;
  const claim = {
    id: 'add',
    planSha256: sha256(work.commits[0].plan.bytes),
    changes: work.changes.slice(2),
    retired: ['old'],
    retiredSha256: hashOfList(['old']),
    approvedAt: '',
    gateVersion: '',
  };
  const payload = Buffer.from(JSON.stringify(approvalStatement({ ...claim, ...edit })));
  const sig = Buffer.from(sshSign(key, preAuthentication(PAYLOAD_TYPE, payload))).toString('base64');
  work.approval = parseApproval(
    Buffer.from(
      JSON.stringify({ payloadType: PAYLOAD_TYPE, payload: payload.toString('base64'), signatures: [{ sig }] }),
    ),
  );
  return facts;
}

withSsh('an approval holds for just what was approved, and otherwise says why not', async (scene) => {
  const [lead, other] = ['lead', 'other'].map((name) => sshKeyIn(scene.top, name));
  const faultOf = async (difference, rerun = []) => {
    const facts = await approvedBranch(lead, difference);
    const { findings } = judgeChange(facts, mergeOf(facts, { rerun }));
    assert.equal(codesOf(findings), findings.length > 0 ? ['approval-needed'] : []);
    return findings[0]?.detail ?? 'none';
  };
  const table = [
    [{}, /^none$/],
    [{ retired: [] }, /^none$/],
    [{ retired: ['old[a row]'] }, /^none$/],
    [{ approvers: [other.entry] }, /no valid signature/],
    [{ edit: { id: 'other' } }, /for another change/],
    [{ edit: { planSha256: '0' } }, /outdated: the plan/],
    [{ edit: { changes: [] } }, /outdated: lib\/add.sh/],
    [{ retired: ['more', 'old'] }, /outdated: the change now retires other tests/],
    [{ edit: { retired: 1 } }, /can't be used/],
  ];
  for (const [difference, expected] of table) assert.match(await faultOf(difference), expected);

  const results = (...names) => ({
    tests: names.map((name) => ({ suite: '', name, file: null, status: 'passed' })),
  });
  const rerunOf = (...baseline) =>
    sessionOf([observed('baseline', 0, results('a', ...baseline)), observed('test', 0, results('a'))], {
      compares: true,
      edits: [added('lib/b')],
      contract: { results: 'node', retiring: 'review', failFirst: false },
    });
  assert.is(await faultOf({}, [await rerunOf('old')]), 'none');
  assert.match(await faultOf({}, [await rerunOf('old', 'more')]), /retires other tests/);
});

withSsh('a missing approval is a note until the change would land', async (scene) => {
  const lead = sshKeyIn(scene.top, 'lead');
  const where = async (occasion, contract) => {
    const facts = await approvedBranch(lead, { contract });
    facts.work.approval = null;
    const verdict = judgeChange(facts, occasion ?? mergeOf(facts));
    return ['findings', 'notes']
      .filter((list) => verdict[list].filter(({ code }) => code === 'approval-needed').length === 2)
      .join();
  };
  const push = (toAgentBranch) => ({ name: toAgentBranch ? 'push' : 'push-to-land', workingFiles: [] });
  for (const occasion of [
    { name: 'start' },
    { name: 'commit', workingFiles: [] },
    { name: 'sign', atBase: null },
    push(true),
  ])
    assert.is(await where(occasion), 'notes');
  for (const occasion of [undefined, push(false), { name: 'audit' }, { name: 'range', laterMerges: [], rerun: [] }]) {
    assert.equal([await where(occasion), await where(occasion, { review: 'note' })], ['findings', 'notes']);
  }
});

test('an approval that nobody needs is no way to carry a file in', async () => {
  const facts = await signedBranch({
    facts: (work) => Object.assign(work, { approval: parseApproval(Buffer.from('secret')) }),
  });
  assert.equal(codesOf(judgeChange(facts, mergeOf(facts)).findings), ['surprise-file']);
});

test('a hunk is undone byte for byte, and blank lines and comments are none', () => {
  const [before, after] = ['a\n\xe9\nb\nc\nd\ne\nf\n', 'A\nA2\n\xe9\nb\n\n// why\nc\nd\nf\n'].map((text) =>
    Buffer.from(text, 'latin1'),
  );
  assert.equal(
    hunksOf('x.js', before, after).map(({ line, endLine, undone }) => [line, endLine, undone().toString('latin1')]),
    [
      [1, 2, 'a\n\xe9\nb\n\n// why\nc\nd\nf\n'],
      [9, 9, 'A\nA2\n\xe9\nb\n\n// why\nc\nd\ne\nf\n'],
    ],
  );
  assert.equal([hunksOf('x.js', null, after)[0].undone(), hunksOf('x.js', before, null)[0].undone()], [null, before]);
});

test.run();
