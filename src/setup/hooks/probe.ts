import { randomUUID } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { type Finding, finding } from '../../core/findings.js';
import { gitIn, gitOrNo, gitPath, startGit } from '../../git/process.js';
import { textIfPresent } from '../../system/files.js';
import type { RequestScope } from '../../system/request.js';
import { GATE_HOOKS, isHuskyPath, requireReachableHooksPath } from './shims.js';

const COMMIT_THE_HOOKS =
  'each worktree has its own copy of that folder: run `gate install` on the target, commit what it writes, and update this branch.';

/** Proves that each hook reaches the gate. Given GATE_PROBE, `gate hook` repeats it and fails, so no later line runs. */
export async function hookFindings(request: RequestScope, worktree: string): Promise<Finding[]> {
  const location = gitIn(request, worktree);
  const hooksPath = await gitOrNo(location, ['config', 'core.hooksPath']);
  requireReachableHooksPath(hooksPath);
  const folder = await gitPath(location, 'hooks');
  const inactive = (what: string, more = {}) => [
    finding('hooks-inactive', what, { path: worktree, detail: hooksPath && `core.hooksPath is ${hooksPath}`, ...more }),
  ];
  const isCommitted = /^[^/~]/.test(hooksPath ?? '') && !isHuskyPath(hooksPath);
  for (const name of GATE_HOOKS) {
    const hook = textIfPresent(join(folder, name));
    const huskyScript = hook && basename(folder) === '_' ? textIfPresent(join(dirname(folder), name)) : '';
    // Someone else's hook is not run: it might format files or upload them.
    if (!/plangate|gate hook/.test(`${hook}${huskyScript}`))
      return inactive(`the ${name} hook does not call gate`, { hint: isCommitted ? COMMIT_THE_HOOKS : undefined });

    const nonce = randomUUID();
    const { child, ended } = startGit(location, ['hook', 'run', name], { env: { GATE_PROBE: nonce } });
    child.stdin.end();
    child.stdout.resume();
    const { stderr, exitCode } = await ended;
    if (!stderr.includes(`${name} got GATE_PROBE ${nonce}`)) {
      const hint = process.env.HUSKY === '0' ? 'unset HUSKY.' : undefined;
      return inactive(`the ${name} hook does not reach gate`, { excerpt: stderr.trim() || undefined, hint });
    }
    if (exitCode === 0) return inactive(`the ${name} hook ignores the gate's answer`);
  }
  return [];
}
