import { type Report, report } from '../../core/findings.js';
import type { Context } from '../../git/context.js';
import { armWorktree } from '../../setup/hooks/shims.js';

/** Gives a new worktree the hooks that husky leaves out. */
export async function postCheckout({ repository }: Context): Promise<Report> {
  armWorktree(repository.root(), await repository.setting('core.hookspath'));
  return report({}, {});
}
