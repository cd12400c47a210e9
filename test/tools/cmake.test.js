import { renameSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { situations } from '../support/situations.js';

const test = situations('the tools that init writes, on a real CMake build');

const LISTS =
  'cmake_minimum_required(VERSION 3.18)\nproject(sample C)\nadd_executable(sample src/main.c)\nenable_testing()\nadd_test(NAME runs COMMAND sample)\n';

test.needs(
  'cmake',
  'compiler',
  'clang-format',
)('all four run, and build_clean only when it is safe', async (scene) => {
  scene.repository({ 'CMakeLists.txt': LISTS, 'src/main.c': 'int main(){return 0;}\n' });
  assert.equal(
    accepted(await scene.gate('init'))
      .notes.filter(({ code }) => code !== 'unsandboxed')
      .map(({ message }) => message.split(',')[0]),
    ['no SSH key was found'],
  );
  scene.commit();
  const { tools } = JSON.parse(scene.read('.gaterc.json'));
  const propose = (tool, values = tools[tool].arguments) =>
    scene.gate(
      'tool',
      'run',
      '--proposal',
      scene.input({ tool, arguments: values, confidence: 1, expected_effect: tools[tool]?.effect ?? '' }),
    );
  const age = () =>
    scene.exec('sh', '-c', 'touch -t 200001010000 CMakeLists.txt src/*; find build -exec touch -t 200001020000 {} +');

  accepted(await propose('diff_check'));
  refused(await propose('rm_everything', []), 'tool-forbidden');
  assert.match(accepted(await propose('format_dry_run', ['--dry-run', 'src/main.c'])).output, 'clang-formatted');

  scene.write({ 'CMakeLists.txt': `${LISTS}broken(` });
  refused(await propose('compdb_refresh'), 'dry-run-failed');
  assert.not.ok(scene.has('build'));
  scene.write({ 'CMakeLists.txt': LISTS });
  accepted(await propose('compdb_refresh'));
  assert.match(scene.read('build/compile_commands.json'), 'main.c');

  accepted(await scene.exec('cmake', '--build', 'build'));
  refused(await propose('build_clean'), 'state-unsafe');
  refused(await propose('build_clean', ['--build', 'build']), 'proposal-invalid');
  renameSync(join(scene.dir, 'build/CMakeCache.txt'), join(scene.top, 'cache'));
  await age();
  refused(await propose('build_clean'), 'dry-run-failed');
  assert.ok(scene.has('build/sample'));
  renameSync(join(scene.top, 'cache'), join(scene.dir, 'build/CMakeCache.txt'));
  await age();
  accepted(await propose('build_clean'));
  assert.not.ok(scene.has('build/sample'));
  await age();
  assert.is(
    refused(await propose('build_clean'), 'postcondition-failed').message,
    'build was already clean or up to date',
  );
});

test.run();
