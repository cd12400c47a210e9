import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { PLAN, RECEIPT } from '../support/receipts.js';
import { plan, TEST } from '../support/sample.js';
import { PROJECT } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('limits, and files as people save them');

const MIB = 2 ** 20;
const capped = (scene) => scene.with({ NODE_OPTIONS: '--max-old-space-size=96' });
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const onWindows = (value) => `\ufeff${JSON.stringify(value, null, '\t').replaceAll('\n', '\r\n')}\r\n`;

test('a plan past a limit is refused under a cap on memory', async (scene) => {
  const check = (file) => capped(scene).gate('check', file);
  scene.project();
  refused(await check('/dev/zero'), 'too-large');
  for (const text of [nested(1_000_000), `[${'0,'.repeat(1_000_000)}0]`])
    refused(await check(scene.input(text)), 'plan-invalid');
  const many = Array.from({ length: 50_000 }, (_, index) => ({ path: `lib/${index}` }));
  refused(await check(scene.input({ ...plan(), files: many })), 'plan-invalid');
});

test('so are a stored plan, a receipt and a policy', async (scene) => {
  const { commit } = await scene.project().change();
  for (const [path, size] of [
    [PLAN, 4 * MIB],
    [RECEIPT, MIB],
  ]) {
    await scene.onBranch('agent/add', () => scene.commit({ [path]: scene.read(path).padEnd(size + 1) }));
    refused(await capped(scene).verify(), 'too-large');
    scene.git('branch', '-f', 'agent/add', commit);
  }
  const aliases = Array.from({ length: 30 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]\n`);
  const policies = [
    { '.gaterc.json': JSON.stringify(scene.policy).padEnd(MIB + 1) },
    { '.gaterc.json': JSON.stringify(scene.policy).replace('"paths"', '"maxFiles":1001,"paths"') },
    { '.gaterc.json': null, '.gaterc.yaml': `a0: &a0 x\n${aliases.join('')}` },
    { '.gaterc.yaml': nested(100_000) },
  ];
  for (const files of policies) {
    scene.commit(files);
    refused(await capped(scene).verify(), 'policy-invalid');
  }
});

test('a branch may have 10,000 commits and no more', async (scene) => {
  await scene.project().change();
  const extend = (count) => {
    const commit = 'commit refs/heads/agent/add\ncommitter T <t@example.com> 2000000000 +0000\ndata 0\n';
    scene.gitWithInput(`${commit}from refs/heads/agent/add^0\n${commit.repeat(count - 1)}`, 'fast-import', '--quiet');
  };
  extend(9999);
  accepted(await capped(scene).verify());
  extend(1);
  refused(await capped(scene).verify(), 'too-large');
});

test('a byte-order mark, CRLF, YAML, accents and a folder with spaces make no difference', async (scene) => {
  const spaced = scene.at('../my projet é').project();
  const clean = await spaced.gate('check', scene.input(plan()));
  spaced.commit({ '.gaterc.json': onWindows(spaced.policy) });
  assert.equal((await spaced.gate('check', scene.input(onWindows(plan())))).json, clean.json);
  const yaml = `\ufeff# règles\nversion: 1\nsigners:\n  - name: Zoë\n    key: ${scene.signer.entry.key}\ncontracts:\n  default:\n    paths: [lib/**]\n    tests:\n      - ${TEST}\n`;
  spaced.commit({ '.gaterc.json': null, '.gaterc.yml': yaml.replaceAll('\n', '\r\n') });
  assert.is((await spaced.change(onWindows(plan()))).changes[0].signer, 'Zoë');
});

test('anything else gets the file, the place and the cause', async (scene) => {
  const text = JSON.stringify(scene.project().policy, null, 2);
  const faults = [
    [text.replace(/\n}$/, ',\n}'), /^\.gaterc\.json on main .*trailing comma.* at line \d+, column 1$/],
    [`// mine\n${text}`, /a comment at line 1, column 1/],
    [Buffer.from(`\ufeff${text}`, 'utf16le'), /not UTF-8/],
    [Buffer.from(text.replace('tester', 'Zoë'), 'latin1'), /not UTF-8/],
    [text.replace('"version": 1', '"version": 1, "version": 1'), /repeats the key "version"/],
    [text.replace('"sandbox"', '"sandbx"'), /contracts\.default has the unknown key "sandbx"/],
    [text.replace('"off"', '"of"'), /contracts\.default\.sandbox is "of"; wanted one of "auto", "required", "off"/],
    [text.replace(TEST, 'make && make test'), /needs a shell for "&"/],
  ];
  for (const [content, message] of faults) {
    scene.commit({ '.gaterc.json': content });
    assert.match(refused(await scene.gate('list'), 'policy-invalid').message, message);
  }
});

test('check shows the diff of a file with one line of 8 MiB', async (scene) => {
  scene.project({ files: { 'lib/long': 'x'.repeat(8 * 2 ** 20) } });
  accepted(await scene.exec('gate', 'check', scene.input(plan({ path: 'lib/long', content: 'short\n' }))));
});

test('damaged bytecode is written anew', async (scene) => {
  const copy = join(scene.top, 'package');
  cpSync(join(PROJECT, 'dist'), join(copy, 'dist'), { recursive: true, filter: (file) => !file.endsWith('.cache') });
  const clean = () => scene.exec(process.execPath, join(copy, 'dist/gate.cjs'), 'clean');
  accepted(await scene.project().exec('ln', '-s', join(PROJECT, 'node_modules'), copy));
  accepted(await clean());
  const [cache] = readdirSync(join(copy, 'dist')).flatMap((name) =>
    name.endsWith('.cache') ? join(copy, 'dist', name) : [],
  );
  const damaged = readFileSync(cache).fill(255, 1000, 500_000);
  writeFileSync(cache, damaged);
  accepted(await clean());
  assert.not.ok(readFileSync(cache).equals(damaged));
});

test.run();
