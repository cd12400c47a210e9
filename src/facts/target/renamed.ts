import type { Note } from '../../core/findings.js';
import { note } from '../../core/findings.js';
import { contains } from '../../git/read/history.js';
import { REMOTES } from '../../git/read/refs.js';
import type { Repository } from '../../git/repository.js';
import type { Target } from './policy.js';

const USUAL_NAMES = ['main', 'master', 'trunk'];

/** A fetch does not update `origin/HEAD`, so after a rename it goes on naming a branch that nobody moves any more. */
export async function notesOnRenamedTarget(
  repository: Repository,
  target: Target,
  base: string | undefined,
): Promise<Note[]> {
  const { commits, symbolic } = await repository.branches();
  const named = `${REMOTES}origin/${target.branch}`;
  const tip = commits.get(named);
  if (
    base !== undefined ||
    !tip ||
    symbolic.get(`${REMOTES}origin/HEAD`) !== named ||
    (await repository.setting('gate.base'))
  )
    return [];
  for (const name of USUAL_NAMES.filter((other) => other !== target.branch)) {
    const other = commits.get(`${REMOTES}origin/${name}`);
    if (!other || (other === tip && target.branch !== 'master') || !(await contains(repository, other, tip))) continue;
    const message = `the target is ${target.name}, because origin/HEAD names it, but origin/${name} has all its commits`;
    return [
      note('manual-step', message, {
        hint: 'if the default branch was renamed, run `git remote set-head origin --auto`.',
      }),
    ];
  }
  return [];
}
