import { inAgentSession } from '../../agent-work/hook-session.js';
import { hookMessage, waitsForAnswer } from '../../agents/payload.js';
import { isEvidence } from '../../core/evidence/files.js';
import type { Report } from '../../core/findings.js';
import { report } from '../../core/findings.js';
import { dig } from '../../core/input/document.js';
import { judgeChange } from '../../core/judge/change.js';
import { branchFacts } from '../../facts/branch.js';
import { readImpersonalStatus, uncommittedFiles } from '../../git/read/status.js';
import { runningWork } from '../../system/environment.js';
import type { RequestScope } from '../../system/request.js';

/** A coding agent's hook: says what is unfinished when it is about to stop. It runs no test. */
export async function stop(request: RequestScope, input: Buffer, cwd: string): Promise<Report<{ target?: string }>> {
  const { message, folder } = hookMessage(input, cwd);
  const mayStop = dig(message, 'stop_hook_active') === true || dig(message, 'permission_mode') === 'plan';
  if (mayStop) return report({}, {});
  const result = await inAgentSession(request, folder, async ({ repository, target, head }) => {
    if (!head) return undefined;
    const facts = await branchFacts(repository, target, head);
    const workingFiles = uncommittedFiles(await readImpersonalStatus(repository));
    const work = runningWork();
    const hasBegun = workingFiles.length > 0 || (facts.work?.changes.some(({ path }) => !isEvidence(path)) ?? true);
    // A session that only answered a question has nothing to finish.
    if (!work && facts.work?.commits.length === 0 && !hasBegun) return undefined;
    if (waitsForAnswer(message, hasBegun)) return undefined;
    const { findings } = judgeChange(
      facts,
      work ? { name: 'hand-over', workingFiles, contract: undefined } : { name: 'stop', workingFiles },
    );
    return report({ findings }, { target: target.name });
  });
  return result ?? report({}, {});
}
