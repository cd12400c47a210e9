// `npm start`: the main job on a small example, with the real command and real hooks, in a temporary repository.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const TEST = 'node --test test/slug.test.js';
const GOAL = 'Implement slugify';

const EXAMPLE = {
  'src/slug.js': "exports.slugify = () => {\n  throw new Error('not written yet');\n};\n",
  'test/slug.test.js': `const assert = require('node:assert');
const { test } = require('node:test');
const { slugify } = require('../src/slug.js');

test('slugify', () => assert.equal(slugify('  Hello, World! '), 'hello-world'));
`,
};

const SOLUTION = "exports.slugify = (text) => (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join('-');\n";

const top = mkdtempSync(join(tmpdir(), 'gate-demo-'));
const project = join(top, 'project');
const own = { GATE_KEY_FILE: join(top, 'key.pem'), GIT_CONFIG_GLOBAL: join(top, 'gitconfig') };
const inherited = Object.entries(process.env).filter(([name]) => !/^(GIT_|GATE_)/.test(name));
const env = {
  ...Object.fromEntries(inherited),
  ...own,
  GIT_CONFIG_NOSYSTEM: '1',
  PATH: `${top}/bin:${process.env.PATH}`,
};

function write(path, text) {
  mkdirSync(dirname(resolve(project, path)), { recursive: true });
  writeFileSync(resolve(project, path), text);
}

function savePlan(name, path, content) {
  write(`../${name}`, `${JSON.stringify({ goal: GOAL, files: [{ path, content }], test_command: TEST }, null, 2)}\n`);
  return `../${name}`;
}

/** Runs one command, and ends the demo unless it goes as expected. */
function step([program, ...args], { exit = 0, says = '', quiet = false } = {}) {
  if (!quiet) console.log(`$ ${[program, ...args].map((word) => (word.includes(' ') ? `"${word}"` : word)).join(' ')}`);
  const { status, stdout, stderr, error } = spawnSync(program, args, { cwd: project, env, encoding: 'utf8' });
  const output = error?.message ?? stderr + stdout;
  const asExpected = status === exit && output.includes(says);
  if (!quiet || !asExpected) process.stdout.write(output);
  if (asExpected) return;
  console.error(
    `\nThe demo failed: wanted exit ${exit}${says && ` and "${says}"`}, got exit ${status}. See ${project}`,
  );
  process.exit(1);
}

const scene = (...command) => step(command, { quiet: true });
const heading = (text) => console.log(`\n== ${text}`);

for (const [path, text] of Object.entries(EXAMPLE)) write(path, text);
write(own.GIT_CONFIG_GLOBAL, '[user]\nname = plangate demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n');
mkdirSync(join(top, 'bin'));
symlinkSync(resolve(import.meta.dirname, '../dist/gate.cjs'), join(top, 'bin/gate'));
scene('git', 'init');
scene('git', 'init', '--bare', '../remote.git');
scene('git', 'remote', 'add', 'origin', '../remote.git');
scene('git', 'add', '.');
scene('git', 'commit', '-m', 'Add a failing test for slugify');

heading('A project with a failing test gets a policy, a key and hooks');
step(['gate', 'init', '--test', TEST, '--no-trial']);
scene('git', 'add', '.');
step(['git', 'commit', '-qm', 'Add plangate']);
step(['git', 'push', '-qu', 'origin', 'main']);

const hasModel = process.env.MODEL_BASE_URL || process.env.MODEL_COMMAND;
heading(
  hasModel ? 'Your model writes a plan' : 'A bundled plan stands in for the model (set MODEL_BASE_URL to ask one)',
);
const source = hasModel ? [GOAL, '--only', 'src/slug.js'] : ['--plan', savePlan('plan.json', 'src/slug.js', SOLUTION)];
step(['gate', 'run', ...source, '--name', 'slugify']);

heading('The receipt, and a push that the hook accepts');
step(['gate', 'show', 'agent/slugify'], { says: 'verified' });
step(['git', 'push', 'origin', 'agent/slugify']);

const surprise = { exit: 1, says: '[surprise-file]' };
heading('A file that nobody planned is refused at commit');
scene('git', 'switch', 'agent/slugify');
write('notes.md', 'Nobody asked for this.\n');
scene('git', 'add', 'notes.md');
step(['git', 'commit', '-m', 'Add notes'], surprise);

heading('An agent that skips that hook is refused at push, and before merge');
scene('git', 'commit', '--no-verify', '-m', 'Add notes');
step(['git', 'push', 'origin', 'agent/slugify'], surprise);
step(['gate', 'verify', 'agent/slugify'], surprise);
scene('git', 'switch', 'main');

heading('A plan that reaches outside the repository is hostile');
step(['gate', 'run', '--plan', savePlan('hostile.json', '../secrets.env', 'TOKEN=1\n')], {
  exit: 3,
  says: '[path-escape]',
});

heading('Every step went as it should');
console.log(
  `Look around in ${project}\nThere, run: export PATH="${top}/bin:$PATH" GATE_KEY_FILE="${own.GATE_KEY_FILE}"`,
);
