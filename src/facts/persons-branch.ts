import { execFile } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { idOf } from '../core/objects/file-state.js';
import { POLICY_FILES } from '../core/policy/policy.js';
import { baseSettingOf, HEADS, isFullId, REMOTES } from '../git/read/refs.js';
import type { Repository } from '../git/repository.js';
import { FINDER } from '../setup/hooks/shims.js';
import { cacheFolder } from '../system/cache.js';
import { entriesBelow, realLocation } from '../system/files.js';
import { PACKAGE_ROOT } from '../system/package.js';
import { removeTree } from '../system/temp-folders.js';
import type { Target } from './target/policy.js';

const MAX_CHECKOUTS = 200;

/**
 * Lets the shim skip Node on this person's branch. It records what the shim can see for itself: the branches, the
 * settings that choose the target, and the policy of every branch that could be it. Any difference starts Node.
 * `stillHolds` judges again, after that state has been read.
 */
export async function rememberPersonsBranch(
  repository: Repository,
  target: Target,
  stillHolds: () => Promise<boolean>,
) {
  const [config, { current, symbolic }] = [await repository.config(), await repository.branches()];
  const bases = config.get('gate.base');
  if (config.has(baseSettingOf(current ?? '')) || bases?.some((base) => base.includes('/'))) return;
  const usual = symbolic.get(`${REMOTES}origin/HEAD`)?.slice(`${REMOTES}origin/`.length);
  const names = bases ?? [...(usual ? [usual] : []), 'main', 'master'];
  // Those after the target could matter only if it went missing, and that shows.
  const candidates = bases ?? names.slice(0, names.indexOf(target.branch ?? '') + 1);
  const refs = candidates.flatMap((name) => {
    const remotes = new Set([config.get(`branch.${name}.remote`)?.at(-1) ?? 'origin', 'origin']);
    return [HEADS + name, ...[...remotes].map((remote) => `${REMOTES}${remote}/${name}`)];
  });
  const questions = refs.flatMap((ref) => POLICY_FILES.map((file) => `${ref}:${file}`));

  const top = join(cacheFolder(), 'people');
  const memory = join(top, realLocation(repository.cwd), '.gate');
  try {
    if ([...entriesBelow(top)].filter((entry) => entry.isFile()).length > 2 * MAX_CHECKOUTS) removeTree(top);
    mkdirSync(dirname(memory), { recursive: true, mode: 0o700 });
    rmSync(`${memory}-state`, { force: true });
    writeFileSync(`${memory}-policies`, questions.map((question) => `${question}\n`).join(''));
    const script = [
      '-c',
      '. "$1"; plangate_state "$2"',
      'sh',
      join(PACKAGE_ROOT, 'hooks', FINDER),
      `${memory}-policies`,
    ];
    const { stdout: state } = await promisify(execFile)('/bin/sh', script, { cwd: repository.cwd });
    // Which of two branches is the target depends on their commits, so they must agree on the policy.
    const own = (await repository.objects.statesAt(target.tree, POLICY_FILES)).values().next().value;
    const answers = state.trimEnd().split('\n').slice(-questions.length);
    const { commits } = await repository.branches();
    const agrees = refs.every((ref, index) => {
      const found = answers.slice(index * POLICY_FILES.length, (index + 1) * POLICY_FILES.length).filter(isFullId);
      return `${found}` === (commits.has(ref) ? idOf(own ?? '') : '');
    });
    if (refs.length > 0 && agrees && (await stillHolds())) writeFileSync(`${memory}-state`, state);
  } catch {
    // The shim then starts Node each time.
  }
}
