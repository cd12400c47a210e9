// Types the tutorial into one shell, and compares what it prints with the page. GATE_TEST_UPDATE=1 rewrites the page.
import { symlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { blocksOf, CODE_BLOCK, pageOf } from '../support/docs.js';
import { PROJECT } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('the tutorial');

const PAGE = 'docs/tutorial.md';
const SEPARATOR = '--- end of command ---';

/** An `sh` block is pasted whole, and prints nothing. A `console` block has commands after `$`, and their output. */
function commandsOf({ language, body }) {
  if (language === 'sh') return [body];
  return language === 'console' ? body.match(/(?<=^\$ ).*/gm) : [];
}

async function outputsOf(scene, commands) {
  const script = ['exec 2>&1', ...commands.map((command) => `${command}\necho '${SEPARATOR}'`)].join('\n');
  const { stdout } = await scene.at(scene.home).exec('sh', '-c', script);
  return stdout.split(`${SEPARATOR}\n`);
}

/** As a reader on an ordinary account sees it. Only root gets the note on nested sandboxes. */
const asReaderSees = (scene, output) =>
  output
    .replaceAll(scene.home, '/home/you')
    .replaceAll(`you@${hostname()}`, 'you@laptop')
    .replace(/^Note: here a sandbox cannot start.*\n(Hint: if the agent's own sandbox.*\n)?/gm, '');

const masked = (page) =>
  page
    .replace(/\b[0-9a-f]{7,}\b/g, 'HASH')
    .replace(/\b\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g, 'TIME')
    .replace(/\b[\d.]+ m?s\b/g, 'DURATION');

function pageWith(outputs) {
  return pageOf(PAGE).replace(CODE_BLOCK, (block, language, body) => {
    const printed = commandsOf({ language, body }).map((command) => [command, outputs.shift()]);
    if (language !== 'console') return block + printed.map(([, output]) => output).join('');
    return `\`\`\`console\n${printed.map(([command, output]) => `$ ${command}\n${output}`).join('')}\`\`\``;
  });
}

test.needs('bubblewrap', 'ssh-keygen')('its commands print what the page shows', async (scene) => {
  scene.write({ '.config': null, '.npmrc': 'offline=true\naudit=false\nupdate-notifier=false\n' }, scene.home);
  const outputs = await outputsOf(scene.with({ USER: 'you' }), blocksOf(PAGE).flatMap(commandsOf));
  const page = pageWith(outputs.map((output) => asReaderSees(scene, output)));
  if (process.env.GATE_TEST_UPDATE) writeFileSync(join(PROJECT, PAGE), page);
  assert.fixture(masked(page), masked(pageOf(PAGE)), `${PAGE} is out of date: GATE_TEST_UPDATE=1 rewrites it`);
});

test.slow('busybox', 'ssh-keygen')(
  'with no sandbox, a linked temporary folder and no GNU tools, it has the same verdicts',
  async (scene) => {
    scene.write({ '.config': null, '.npmrc': 'offline=true\naudit=false\nupdate-notifier=false\n' }, scene.home);
    scene.useBusyBox().program('bwrap', 'exit 1');
    symlinkSync(scene.env.TMPDIR, join(scene.top, 'linked'));
    const elsewhere = scene.with({ USER: 'you', TMPDIR: join(scene.top, 'linked') });
    const page = pageWith(
      (await outputsOf(elsewhere, blocksOf(PAGE).flatMap(commandsOf))).map((output) => asReaderSees(scene, output)),
    );
    const verdictsOf = (text) =>
      masked(text).match(/^(Accepted|Refused|Signed|Approved|Merged|Could not|Waiting|Proof|sh:|sed:).*/gm);
    assert.match(page, '[unsandboxed]');
    assert.equal(verdictsOf(page), verdictsOf(pageOf(PAGE)));
  },
);

test.run();
