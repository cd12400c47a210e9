import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultLoaders } from 'cosmiconfig';
import { serve } from './model-server.js';
import { PROJECT } from './scene.js';

/** As actions/checkout leaves it: one synthetic merge at depth 1, and no branch. */
export function forgeCheckout(scene, branch, folder = 'runner') {
  scene.git('config', 'uploadpack.allowAnySHA1InWant', 'true');
  const merge = scene.git(
    'commit-tree',
    '-p',
    'main',
    '-p',
    branch,
    '-m',
    'Merge',
    scene.git('merge-tree', '--write-tree', 'main', branch),
  );
  scene.git('update-ref', 'refs/pull/1/merge', merge);
  const runner = scene.at(`../${folder}`).repository();
  runner.git('remote', 'add', 'origin', `file://${scene.dir}`);
  runner.git('fetch', '-q', '--depth=1', 'origin', '+refs/pull/1/merge:refs/remotes/pull/1/merge');
  runner.git('checkout', '-q', '--detach', merge);
  return { runner, merge };
}

/** Runs the command that action.yml has, with the variables that it sets. */
export async function act(runner, eventName, event, inputs = {}) {
  const action = defaultLoaders['.yaml']('action.yml', readFileSync(join(PROJECT, 'action.yml'), 'utf8'));
  const step = action.runs.steps.at(-1);
  const values = Object.entries(step.env).map(([name, expression]) => {
    const input = expression.match(/(?<=inputs\.)[\w-]+/g).at(-1);
    return [name, inputs[input] ?? action.inputs[input].default];
  });
  const forge = {
    GITHUB_ACTION_PATH: PROJECT,
    GITHUB_API_URL: runner.env.GITHUB_API_URL ?? (await serve(runner, () => ({ body: [] }))).origin,
    GITHUB_REPOSITORY: runner.env.GITHUB_REPOSITORY ?? 'team/app',
    RUNNER_TEMP: join(runner.top, 'runner-temp'),
    GITHUB_EVENT_NAME: eventName,
    GITHUB_EVENT_PATH: runner.input({ [eventName.replace('_review', '')]: event }),
    GITHUB_STEP_SUMMARY: join(runner.top, 'summary'),
  };
  return runner
    .with({ ...Object.fromEntries(values), ...forge, GATE_KEY_FILE: '/nowhere' })
    .exec('bash', '-c', step.run);
}

export const pullRequest = (scene, ref) => ({
  number: 7,
  user: { login: 'author' },
  head: { ref, sha: scene.git('rev-parse', ref) },
  base: { ref: 'main', sha: scene.git('rev-parse', 'main~1') },
});
