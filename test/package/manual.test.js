import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { defaultLoaders } from 'cosmiconfig';
import * as assert from 'uvu/assert';
import { blockOf, pageOf } from '../support/docs.js';
import { accepted, blocked, says } from '../support/expect.js';
import { makeSigner, PROJECT } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('the manual');

const PAGES = ['README.md', ...readdirSync(join(PROJECT, 'docs')).map((name) => `docs/${name}`)];

test('npm start goes as it should, and prints what the manual quotes', async (scene) => {
  const result = await scene.at(PROJECT).exec('npm', 'start');
  accepted(result);
  says(result, 'A bundled plan', 'Refused as hostile', 'Every step went as it should');
  says(
    result,
    blockOf('README.md', 'Refused:'),
    blockOf('docs/proof.md', 'Refused:'),
    blockOf('docs/proof.md', 'Proof:'),
  );
});

test('every link leads somewhere', () => {
  for (const page of PAGES) {
    for (const [, file, anchor] of pageOf(page).matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)) {
      const linked = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(join(PROJECT, linked)), `${page}: ${file}`);
      if (anchor)
        assert.match(pageOf(linked).toLowerCase(), `# ${anchor.replaceAll('-', ' ')}\n`, `${page}: #${anchor}`);
    }
  }
});

test('every code and policy key is documented, and every test that is cited exists', () => {
  const codes = [
    ...pageOf('src/core/codes.ts')
      .split('FINDING_CODES =')[1]
      .matchAll(/^ {2}'?([a-z-]+)'?: /gm),
  ].map(([, code]) => code);
  assert.ok(codes.length > 50);
  assert.equal(
    codes.filter((code) => !pageOf('docs/commands.md').includes(`\`${code}\``)),
    [],
  );
  const { properties, $defs } = JSON.parse(pageOf('schemas/policy.schema.json'));
  const keys = Object.keys({ ...properties, ...$defs.contract.properties, ...$defs.tool.properties });
  assert.equal(
    keys.filter((key) => !(pageOf('docs/policy.md') + pageOf('docs/tools.md')).includes(`\`${key}\``)),
    [],
  );
  const cited = [...pageOf('docs/security.md').matchAll(/`(\w+\/[\w-]+)`(?=,| +\|$)/gm)].map(([, file]) => file);
  const promises = pageOf('docs/security.md').split('| promise')[1].split('\n\n')[0].split('\n').slice(2);
  assert.ok(promises.length > 12);
  assert.equal(
    promises.filter((row) => !cited.some((file) => row.includes(file))),
    [],
  );
  assert.equal(
    cited.filter((file) => !existsSync(join(PROJECT, `test/${file}.test.js`))),
    [],
  );
});

test("the example policies and the project's own are valid", async (scene) => {
  scene.repository();
  const examples = ['docs/policy.md', 'docs/review.md'].map((page) => blockOf(page, '"signers"'));
  for (const policy of [...examples, pageOf('.gaterc.json')]) {
    scene.commit({ '.gaterc.json': policy });
    accepted(await scene.gate('list'));
  }
});

test.needs('actionlint')("the workflow fits the action's inputs", async (scene) => {
  const workflow = blockOf('docs/ci.md', 'merge_group').replace('OWNER/plangate@COMMIT', './plangate');
  scene.repository({ '.github/workflows/plangate.yml': workflow, 'plangate/action.yml': pageOf('action.yml') });
  accepted(await scene.exec('actionlint'));
});

test("the GitLab job's script accepts a signed branch, and refuses it once its signer is revoked", async (scene) => {
  const { commit } = await scene.project().change();
  scene.git('clone', '-q', '.', '../job');
  const variables = {
    CI_COMMIT_SHA: commit,
    CI_MERGE_REQUEST_PROJECT_URL: scene.dir,
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main',
    CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: 'agent/add',
  };
  const [_install, ...script] = defaultLoaders['.yaml']('job', blockOf('docs/ci.md', 'GIT_DEPTH')).plangate.script;
  const job = () => scene.at('../job').with(variables).exec('sh', '-ec', script.join('\n'));
  accepted(await job());
  scene.editPolicy((policy) => policy.signers.pop());
  blocked(await job(), 'signature-invalid');
});

test.needs('cosign')('cosign accepts the bundle for the tested tree and the listed key only', async (scene) => {
  await scene.project().change();
  scene.git('switch', '-q', 'agent/add');
  const check = (KEY, edit = (script) => script) =>
    scene
      .with({ KEY })
      .exec('sh', '-ec', edit(blockOf('docs/formats.md', 'cosign').replaceAll('/tmp/', `${scene.top}/`)));
  accepted(await check(scene.signer.entry.key));
  assert.is.not((await check(makeSigner('other').entry.key)).exit, 0);
  assert.is.not(
    (await check(scene.signer.entry.key, (script) => script.replace('ls-tree HEAD', 'ls-tree main'))).exit,
    0,
  );
});

test.run();
