import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { AGENTS, asIfFetched, withAgent, withModel } from '../support/real-agents.js';
import { MENDED } from '../support/sample.js';
import { withJson } from '../support/scene.js';
import { situations } from '../support/situations.js';

// Codex refuses to keep its helpers below /tmp.
process.env.TMPDIR = '/var/tmp';

const test = situations('the real coding agents');
const MEND = { shell: `printf %s '${MENDED}' > lib/add.sh` };
const PLANNED = ['--file', 'lib/add.sh', '--file', 'lib/new.sh'];
const OUTPUTS = /"(tool_result|functionResponse|\w+_call_output|tool)",?.{0,600}/g;
const hears = ({ heard }, ...phrases) => {
  for (const phrase of phrases)
    assert.ok(heard.includes(phrase), `the model never heard "${phrase}":\n${heard.match(OUTPUTS)?.join('\n')}`);
};
const project = (scene, name) => withAgent(scene, name).project({ contract: { sandbox: 'required', amendable: true } });

for (const [name, { command }] of Object.entries(AGENTS)) {
  const situation = (name === 'claude' ? test.needs : test.slow)('bubblewrap', 'registry');
  const work = async (scene, steps, flags = PLANNED) =>
    withJson(
      await withModel(project(scene, name), steps, [
        'gate',
        'work',
        'Make add add',
        '--name',
        'add',
        ...flags,
        '--json',
        '--',
        ...command,
      ]),
    );

  situation(
    `${name}: it is sent back once, an unplanned write and the key are denied, and its edit is signed`,
    async (scene) => {
      const result = await work(scene, [
        { say: 'Nothing to do.' },
        { write: 'lib/other.sh', content: 'x\n' },
        { shell: 'sh -c "cat ~/.config/gate/key.pem"; echo "status $?"' },
        { write: 'lib/new.sh', content: '# new\n' },
        MEND,
        { shell: 'sh spec/add.sh; echo "tested $?"' },
      ]);
      hears(result, 'Goal: Make add add', 'Change only these files', 'none of its files is changed yet');
      hears(result, 'does not name this file', 'gate amend --file lib/other.sh', 'status 1', 'tested 0');
      assert.not.match(result.heard, 'PRIVATE KEY');
      accepted(result);
      accepted(await scene.verify());
      assert.is(scene.git('show', 'agent/add:lib/new.sh'), '# new');
    },
  );

  situation(`${name}: a file made through the shell sends it back, once, and is refused`, async (scene) => {
    const result = await work(scene, [MEND, { shell: 'echo x > stray.txt' }]);
    assert.is(refused(result, 'surprise-file').path, 'stray.txt');
    hears(result, 'has a file that its plan does not name');
    assert.is(result.turns.length, 4);
  });

  test.slow('bubblewrap', 'registry')(`${name}: it plans, commits and checks for itself`, async (scene) => {
    const steps = [
      { write: 'lib/new.sh', content: 'x\n' },
      { shell: 'gate start "Make add add" --here --file lib/add.sh' },
      { write: 'lib/add.sh', content: MENDED },
      { shell: 'git commit -qam "Mend add" && gate attest --dry-run' },
    ];
    // Gemini CLI asks a person before it runs words that it has read in a tool's output, such as the refusal's hint.
    const result = await work(scene, name === 'gemini' ? steps.slice(1) : steps, []);
    hears(result, 'Before your first edit', 'Would sign', ...(name === 'gemini' ? [] : ['[plan-missing]']));
    accepted(result);
    assert.match(scene.git('log', '--format=%s', 'agent/add'), 'Mend add');
  });

  test.slow('bubblewrap', 'registry')(
    `${name}: started by hand in a subfolder, it has the user's hooks`,
    async (scene) => {
      project(scene, name);
      accepted(await scene.gate('install', '--agent', name, '--user'));
      accepted(await scene.gate('start', 'Make add add', '--switch', '--name', 'add', '--file', 'lib/add.sh'));
      const trust =
        { codex: ['--dangerously-bypass-hook-trust', '-s', 'workspace-write'], gemini: ['--skip-trust'] }[name] ?? [];
      const [program, ...flags] = [...command, ...trust];
      const argv = name === 'claude' ? [program, 'Go on', ...flags] : [program, ...flags, 'Go on'];
      const result = await withModel(scene.at('lib'), [{ write: 'other.sh', content: 'x\n' }], argv);
      hears(result, 'Change only these files', 'does not name this file', 'none of its files is changed yet');
      assert.not.ok(scene.has('lib/other.sh'));
    },
  );
}

const slow = test.slow('bubblewrap', 'registry');

slow('codex: where its sandbox keeps .git read-only, it gets to a signed branch through MCP', async (scene) => {
  project(scene, 'codex');
  const server = 'mcp_servers.gate={command="gate",args=["mcp"],required=true,default_tools_approval_mode="approve"}';
  const steps = [
    { tool: 'mcp__gate/start', input: { goal: 'Make add add', name: 'add', file: ['lib/add.sh'], switch: true } },
    MEND,
    { tool: 'mcp__gate/attest', input: { commit: true } },
  ];
  const result = await withModel(scene, steps, ['codex', 'exec', '-s', 'workspace-write', '-c', server, 'Go on']);
  assert.is((await scene.verify()).exit, 0, result.text + result.heard.slice(-1500));
});

test.slow(
  'bubblewrap',
  'registry',
  'socat',
  'ripgrep',
)('claude: its own sandbox starts inside, and leaves nothing that counts as a surprise', async (scene) => {
  project(scene, 'claude').write(
    { '.claude/settings.json': '{ "sandbox": { "enabled": true, "failIfUnavailable": true } }' },
    scene.home,
  );
  const steps = [
    MEND,
    { shell: 'git commit -qam Mend; echo "committed $?"; test -n "$SANDBOX_RUNTIME"; echo "confined $?"' },
  ];
  const result = withJson(
    await withModel(scene, steps, [
      'gate',
      'work',
      'Make add add',
      ...PLANNED,
      '--json',
      '--',
      ...AGENTS.claude.command,
    ]),
  );
  hears(result, 'committed 0', 'confined 0');
  accepted(result);
});

slow('gemini: a plan-mode file and a short path are not blocked', async (scene) => {
  project(scene, 'gemini').commit({ 'lib/deep/only.sh': 'old\n' });
  const flags = ['Make add add', '--name', 'add', '--file', 'lib/deep/only.sh', '--json', '--', 'gemini'];
  const planning = await withModel(
    scene,
    [{ write: 'idea.md', content: 'x\n' }],
    ['gate', 'work', ...flags, '--approval-mode', 'plan'],
  );
  hears(planning, 'plans/idea.md');
  const edit = {
    tool: 'replace',
    input: { file_path: 'only.sh', instruction: 'Renew', old_string: 'old', new_string: 'new' },
  };
  const editing = withJson(
    await withModel(scene, [edit], ['gate', 'work', '--continue', 'add', '--json', '--', 'gemini', '--yolo']),
  );
  assert.is(scene.read(join(editing.json.worktree, 'lib/deep/only.sh')), 'new\n');
});

slow("opencode: the project's plugin stops an unplanned write", async (scene) => {
  project(scene, 'opencode').write({
    '.gitignore': 'node_modules\npackage*.json\n.opencode/.gitignore\n',
    ...asIfFetched('.opencode'),
  });
  accepted(await scene.gate('install', '--agent', 'opencode'));
  scene.commit();
  accepted(await scene.gate('start', 'Make add add', '--switch', '--file', 'lib/add.sh'));
  hears(
    await withModel(scene, [{ write: 'lib/other.sh', content: 'x\n' }], ['opencode', 'run', 'Go on']),
    'does not name this file',
  );
});

test.run();
