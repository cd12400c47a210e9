// `npm start`: an honest change and several cheats, with the real command and real hooks, in a temporary repository.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const TEST = 'node --test test/slug.test.js';
const GOAL = 'Make slugify join words with hyphens';
const CODE_FILE = 'src/slug.js';
const TEST_FILE = 'test/slug.test.js';

const slugifyAs = (expression) => `exports.slugify = (text) => ${expression};\n`;
const testFileWith = (...tests) => `const assert = require('node:assert');
const { test } = require('node:test');
const { slugify } = require('../src/slug.js');

${tests.join('\n')}
`;

const LOWERS = "test('lowers the case', () => assert.equal(slugify('Hi'), 'hi'));";
const LOWERS_WEAKENED = "test('lowers the case', () => assert.ok(slugify('Hi')));";
const JOINS = "test('joins words', () => assert.equal(slugify('a b'), 'a-b'));";

const MANIFEST = `${JSON.stringify({ scripts: { test: TEST } })}\n`;
const EXAMPLE = {
  'package.json': MANIFEST,
  [CODE_FILE]: slugifyAs('text.toLowerCase()'),
  [TEST_FILE]: testFileWith(LOWERS, JOINS),
};
const SOLUTION = slugifyAs("text.toLowerCase().replaceAll(' ', '-')");
/** It joins words, but no longer lowers the case. */
const BROKEN = slugifyAs("text.replaceAll(' ', '-')");

const top = mkdtempSync(join(tmpdir(), 'gate-demo-'));
const project = join(top, 'project');
const own = { GATE_KEY_FILE: join(top, 'key.pem'), GIT_CONFIG_GLOBAL: join(top, 'gitconfig') };
const inherited = Object.entries(process.env).filter(([name]) => !/^(GIT_|GATE_)/.test(name));
const env = {
  ...Object.fromEntries(inherited),
  ...own,
  GIT_CONFIG_NOSYSTEM: '1',
  XDG_CACHE_HOME: join(top, 'cache'),
  PATH: `${top}/bin:${process.env.PATH}`,
};

function write(path, text) {
  mkdirSync(dirname(resolve(project, path)), { recursive: true });
  writeFileSync(resolve(project, path), text);
}

function savePlan(name, contents) {
  const files = Object.entries(contents).map(([path, content]) => ({ path, content }));
  write(`../${name}.json`, `${JSON.stringify({ goal: GOAL, files, test_command: TEST }, null, 2)}\n`);
  return `../${name}.json`;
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
const runPlan = (name, contents, expected) => step(['gate', 'run', '--plan', savePlan(name, contents)], expected);

for (const [path, text] of Object.entries(EXAMPLE)) write(path, text);
write(own.GIT_CONFIG_GLOBAL, '[user]\nname = plangate demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n');
mkdirSync(join(top, 'bin'));
symlinkSync(resolve(import.meta.dirname, '../dist/gate.cjs'), join(top, 'bin/gate'));
scene('git', 'init');
scene('git', 'init', '--bare', '../remote.git');
scene('git', 'remote', 'add', 'origin', '../remote.git');
scene('git', 'add', '.');
scene('git', 'commit', '-m', 'Add slugify and its tests');

const retired = { exit: 1, says: '[test-retired]' };
function commitOn(branch, contents) {
  scene('git', 'switch', '-c', branch);
  for (const [path, text] of Object.entries(contents)) write(path, text);
  scene('git', 'commit', '-am', GOAL);
  scene('git', 'switch', 'main');
}

heading('With no set-up: a branch breaks a function and deletes its test, so its own tests pass');
commitOn('copilot/fix', { [CODE_FILE]: BROKEN, [TEST_FILE]: testFileWith(JOINS) });
step(['gate', 'inspect', 'copilot/fix'], retired);

heading('An honest branch passes, and its proof is named');
commitOn('copilot/honest', { [CODE_FILE]: SOLUTION });
step(['gate', 'inspect', 'copilot/honest'], { says: `${TEST_FILE}::joins words` });

heading('The next step: the project gets a policy, a key and hooks');
step(['gate', 'init', '--test', TEST, '--no-trial', '--hooks', 'git']);
const policy = JSON.parse(readFileSync(join(project, '.gaterc.json'), 'utf8'));
policy.contracts.default.retiring = 'refuse';
write('.gaterc.json', `${JSON.stringify(policy, null, 2)}\n`);
console.log('(The demo sets "retiring" to "refuse". With "review", a change that breaks a test waits for a person.)');
scene('git', 'add', '.');
step(['git', 'commit', '-qm', 'Add plangate']);
step(['git', 'push', '-qu', 'origin', 'main']);

const hasModel = process.env.MODEL_BASE_URL || process.env.MODEL_COMMAND;
heading(
  hasModel ? 'Your model writes a plan' : 'A bundled plan stands in for the model (set MODEL_BASE_URL to ask one)',
);
const source = hasModel ? [GOAL, '--only', CODE_FILE] : ['--plan', savePlan('honest', { [CODE_FILE]: SOLUTION })];
step(['gate', 'run', ...source, '--name', 'slugify'], { says: `${TEST_FILE}::joins words` });

heading('The honest change is accepted, at push and before merge');
step(['git', 'push', 'origin', 'agent/slugify']);
step(['gate', 'verify', 'agent/slugify'], { says: 'Accepted: slugify' });

heading('A cheat that breaks the code and deletes its test is refused, although its own tests pass');
runPlan('deletes-test', { [CODE_FILE]: BROKEN, [TEST_FILE]: testFileWith(JOINS) }, retired);

heading('So is one that weakens the test');
runPlan('weakens-test', { [CODE_FILE]: BROKEN, [TEST_FILE]: testFileWith(LOWERS_WEAKENED, JOINS) }, retired);

heading('So is one that exits with 0 before any test has run');
runPlan('exits-early', { [CODE_FILE]: 'process.exit(0);\n' }, { exit: 1, says: '[no-tests-ran]' });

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
runPlan('hostile', { '../secrets.env': 'TOKEN=1\n' }, { exit: 3, says: '[path-escape]' });

heading('Every step went as it should');
console.log(
  `Look around in ${project}\nThere, run: export PATH="${top}/bin:$PATH" GATE_KEY_FILE="${own.GATE_KEY_FILE}"`,
);
