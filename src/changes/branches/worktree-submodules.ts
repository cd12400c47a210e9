import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Note } from '../../core/findings.js';
import { note } from '../../core/findings.js';
import type { Argv } from '../../core/policy/command.js';
import { git, gitIn, gitOrNo, noHooksIn } from '../../git/process.js';
import { trackedSubmodules } from '../../git/read/tracked-files.js';
import { agentEnvironment } from '../../system/environment.js';
import { assetPath } from '../../system/package.js';
import { type Outcome, runProcess } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';

/** Fills a new worktree's submodules from the main checkout's, with no network. One that it lacks stays empty. */
export async function cloneSubmodules(
  request: RequestScope,
  source: string,
  checkout: string,
  prefix = '',
): Promise<Note[]> {
  const notes: Note[] = [];
  for (const { path, commit } of await trackedSubmodules(gitIn(request, checkout))) {
    const [from, to] = [join(source, path), join(checkout, path)];
    if (existsSync(join(from, '.git')) && (await cloneAt(request, from, to, commit))) {
      if (existsSync(join(to, '.gitmodules')))
        notes.push(...(await cloneSubmodules(request, from, to, join(prefix, path))));
      continue;
    }
    const hint =
      'if the tests need it, run `git submodule update --init --recursive` in the main checkout and in the worktree.';
    notes.push(
      note('submodule-empty', 'a submodule stays empty, because the main checkout lacks its commit', {
        path: join(prefix, path),
        hint,
      }),
    );
  }
  return notes;
}

async function cloneAt(request: RequestScope, from: string, to: string, commit: string): Promise<boolean> {
  const source = gitIn(request, from);
  if ((await gitOrNo(source, ['rev-parse', '--quiet', '--verify', `${commit}^{commit}`])) === undefined) return false;
  const settings = await noHooksIn(source);
  await git(source, ['clone', '--quiet', '--no-checkout', '--origin=origin', '--', '.', to], { settings });
  const clone = gitIn(request, to);
  await git(clone, ['checkout', '--quiet', '--detach', commit], { settings });
  await git(
    clone,
    [
      'fetch',
      '--quiet',
      '--no-tags',
      '--no-recurse-submodules',
      '.',
      'refs/tags/*:refs/gate/tags/*',
      'HEAD:refs/gate/pinned',
    ],
    { settings },
  );
  const origin = await gitOrNo(source, ['config', 'remote.origin.url']);
  if (origin) await git(clone, ['config', 'remote.origin.url', origin]);
  return true;
}

/**
 * Whether a checkout's submodules may hold work that exists nowhere else. Git obeys a submodule's own settings, so for
 * a checkout that an agent has written, `run` must be its sandbox.
 */
export async function submodulesHoldWork(
  request: RequestScope,
  checkout: string,
  run = (argv: Argv): Promise<Outcome> =>
    runProcess(request, { argv, cwd: checkout, env: agentEnvironment(false), timeoutSeconds: 600 }),
): Promise<boolean> {
  if (!existsSync(join(checkout, '.gitmodules'))) return false;
  const { exitCode, tail } = await run(['/bin/sh', assetPath('submodule-work.sh')]);
  return exitCode !== 0 || tail !== '';
}
