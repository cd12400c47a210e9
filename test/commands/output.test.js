import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { says } from '../support/expect.js';
import { MENDED, plan } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('text from a model or a branch stays text');

const NASTY = 'a\u001b[2J\u009b\u202e`b`\n::error::c ##[d] <img> @team';
const nastyPlan = { ...plan({ path: 'lib/add.sh', content: `${MENDED}# \u001b]0;x\u0007\r#\n` }), goal: NASTY };

function isHarmless({ text }) {
  assert.not.match(text.replaceAll('\n', ''), /[\p{Cc}\u202e]/u);
  assert.not.match(text, /^\s*::error::c/m);
}

test('in every command, as text and as JSON', async (scene) => {
  const file = scene.project().input(nastyPlan);
  const noisy = scene.input(plan({ path: 'lib/add.sh', content: "printf '\\033[2J\\033P\\r\\007'; exit 1" }));
  const commands = [
    ['check', file],
    ['run', '--plan', noisy],
    ['run', '--plan', file, '--name', 'add'],
    ['list'],
    ['show', 'add'],
    ['verify', 'agent/add'],
    ['merge', 'add'],
    ['audit'],
    ['plan', NASTY, '--print-prompt'],
  ];
  for (const args of commands) {
    const result = await scene.with({ GITHUB_ACTIONS: 'true' }).exec('gate', ...args);
    isHarmless(result);
    // The text must have got there, or there was nothing to make harmless.
    says(
      result,
      args.includes(noisy) ? '\\u000d\\u0007' : args[0] === 'plan' ? '\\u001b[2J' : '\\u001b[2J\\u009b\\u202e',
    );
    assert.is(result.exit, args.includes(noisy) ? 1 : 0, result.text);
  }
  const audited = await scene.gate('audit');
  isHarmless(audited);
  assert.is(audited.json.changes[0].goal, NASTY);
});

test('in annotations, the step summary and Markdown', async (scene) => {
  await scene.project().change(nastyPlan);
  await scene.onBranch('agent/add', () => scene.commit({ 'x,y:%\n::error::c': 'x', '::error::c': 'x' }));
  const summary = join(scene.top, 'summary.md');
  const result = await scene
    .with({ GITHUB_STEP_SUMMARY: summary })
    .exec('gate', 'verify', 'agent/add', '--format', 'github');
  assert.is(result.exit, 1);
  isHarmless(result);
  says(result, '::error file=x%2Cy%3A%25%0A%3A%3Aerror%3A%3Ac,title=Refused [surprise-file]::');
  const markdown = await scene.exec('gate', 'verify', 'agent/add', '--format', 'markdown');
  assert.equal([markdown.exit, markdown.stdout], [1, scene.read(summary)]);
  assert.not.match(markdown.stdout.replace(/(`+) .*? \1(?!`)/g, ''), /<img>|@team|::error/);
  says(markdown, 'failed first, then passed', '**Signed:** ` tester', '**Sandbox:** ` none `');
});

test.needs('script')('a diff is coloured on a terminal only, and not under NO_COLOR', async (scene) => {
  const command = `gate check ${scene.project().input(plan())}`;
  const onTerminal = (variables) =>
    scene.with({ TERM: 'xterm', ...variables }).exec('script', '-qec', command, '/dev/null');
  says(await onTerminal(), '\u001b[32m+add()');
  assert.not.match((await onTerminal({ NO_COLOR: '1' })).text, '\u001b');
  assert.not.match((await scene.exec('sh', '-c', command)).text, '\u001b');
});

test.run();
