import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { defaultLoaders } from 'cosmiconfig';
import * as assert from 'uvu/assert';
import { allPages, blockOf, blocksOf, CODE_BLOCK, pageOf } from '../support/docs.js';
import { accepted, blocked, says } from '../support/expect.js';
import { makeSigner, PROJECT } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('the manual');

const proseOf = (page) => pageOf(page).replace(CODE_BLOCK, '');

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)]
    .filter(([, file]) => !file.startsWith('https:'))
    .map(([, file, anchor]) => ({ file: file ? join(dirname(page), file) : page, anchor }));

/** As GitHub makes them from the headings. */
const anchorsOf = (page) =>
  (proseOf(page).match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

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
  const isBroken = ({ file, anchor }) =>
    !existsSync(join(PROJECT, file)) || (anchor && !anchorsOf(file).includes(anchor));
  const broken = allPages().flatMap((page) =>
    linksOf(page)
      .filter(isBroken)
      .map(({ file, anchor }) => `${page}: ${file}#${anchor}`),
  );
  assert.equal(broken, []);
});

test('the README leads to every page', () => {
  const linked = ['README.md', ...linksOf('README.md').map(({ file }) => file)];
  assert.equal(
    allPages().filter((page) => !linked.includes(page)),
    [],
  );
});

test('the sample receipt and approval hold the statements shown, and are for the plan shown', () => {
  const samples = blocksOf('docs/formats.md')
    .filter(({ language }) => language === 'json')
    .map(({ body }) => body);
  const [plan, receipt, receiptStatement, approval, approvalStatement] = samples.slice(-5);
  for (const [envelope, shown] of [
    [receipt, receiptStatement],
    [approval, approvalStatement],
  ]) {
    const statement = JSON.parse(Buffer.from(JSON.parse(envelope).payload, 'base64'));
    assert.equal(JSON.parse(shown), statement);
    assert.is(statement.predicate.planSha256, createHash('sha256').update(plan).digest('hex'));
  }
});

test('every promise cites a test that exists', () => {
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
  const workflow = blockOf('docs/how-to/ci.md', 'merge_group').replace('OWNER/plangate@COMMIT', './plangate');
  const matrix = blockOf('docs/how-to/slow-suites.md', 'matrix').replaceAll('OWNER/plangate@COMMIT', './plangate');
  scene.repository({
    '.github/workflows/plangate.yml': workflow,
    '.github/workflows/shards.yml': matrix,
    '.github/workflows/reviews.yml': blockOf('docs/how-to/ci.md', 'statuses').replace(
      'OWNER/plangate@COMMIT',
      './plangate',
    ),
    'plangate/action.yml': pageOf('action.yml'),
  });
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
  const [_install, ...script] = defaultLoaders['.yaml']('job', blockOf('docs/how-to/ci.md', 'GIT_DEPTH')).plangate
    .script;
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
