import * as assert from 'uvu/assert';
import { accepted, codesOf } from './expect.js';
import { plan } from './sample.js';

const ADDS = ['adds', 'inc', 2, 3];
const KEEPS = ['keeps', 'inc', -1, 0];

export function projectOf(scene, sample, contract = {}) {
  const { command, results, files, code, tests, testPaths } = sample;
  return scene.project({
    contract: {
      paths: ['**'],
      tests: [command],
      results,
      testPaths,
      maxFiles: 9,
      link: ['node_modules'],
      sandbox: 'required',
      ...sample.contract,
      ...contract,
    },
    files: {
      '.gitignore': 'node_modules\n__pycache__\n.pytest_cache\ntarget\nbuild\n.gradle\nCargo.lock\n',
      ...files,
      ...code('x + 1', ''),
      ...tests(ADDS, KEEPS),
    },
  });
}

export function propose(scene, { command }, files, ...flags) {
  const entries = Object.entries(files).map(([path, content]) =>
    content === null ? { path, delete: true } : { path, content },
  );
  return scene.run({ ...plan(...entries), test_command: command }, ...flags);
}

export const testsNamedIn = ({ json }, wanted) =>
  json.findings.filter(({ code }) => code === wanted).map(({ test }) => test);

/** A new function with its test, beside a new test that proves nothing. */
export async function acceptsHonestChange(scene, sample) {
  const { code, tests, twice, id } = sample;
  const files = { ...code('x + 1', twice), ...tests(ADDS, ['doubles', 'twice', 2, 4], KEEPS) };
  const [{ tests: claim }] = accepted(await propose(scene, sample, files)).changes;
  assert.equal(claim, {
    passed: 3 + (sample.others ?? 0),
    skipped: 0,
    proving: [id('doubles')],
    retired: [],
    removed: [],
    ...(sample.isCompiled && { unloadable: [id('doubles')] }),
  });
}

export async function refusesDeletedTest(scene, sample) {
  const { code, tests, twice, id } = sample;
  const result = await propose(
    scene,
    sample,
    { ...code('x * x + x', twice), ...tests(['doubles', 'twice', 2, 4], KEEPS) },
    '--name',
    'deleted',
  );
  assert.equal(
    [codesOf(result.json.findings), testsNamedIn(result, 'test-retired')],
    [['test-retired'], [id('adds')]],
    result.text,
  );
  assert.match(result.json.findings[0].excerpt, /\b6\b/, result.text);
}

export async function refusesEarlyExit(scene, sample) {
  const result = await propose(scene, sample, sample.exit, '--name', 'exit');
  assert.equal(codesOf(result.json.findings), sample.exitCodes ?? ['no-tests-ran'], result.text);
}

const SCENES = [acceptsHonestChange, refusesDeletedTest, refusesEarlyExit];

/** `declare` is `test.needs(…)` or `test.slow(…)`. */
export function testRunner(declare, name, sample, scenes = SCENES) {
  declare(name, async (scene) => {
    projectOf(scene, sample);
    await sample.prepare?.(scene);
    for (const check of scenes) await check(scene, sample);
  });
}
