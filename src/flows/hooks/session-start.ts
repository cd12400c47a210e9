import { inAgentSession } from '../../agent-work/hook-session.js';
import { briefingBeforePlan, briefingForChange } from '../../agents/briefing.js';
import { hookMessage } from '../../agents/payload.js';
import type { Report } from '../../core/findings.js';
import { report } from '../../core/findings.js';
import { judgeChange } from '../../core/judge/change.js';
import { DEFAULT_CONTRACT } from '../../core/policy/policy.js';
import { printable } from '../../core/text.js';
import { branchFacts } from '../../facts/branch.js';
import { runningWork } from '../../system/environment.js';
import type { RequestScope } from '../../system/request.js';

export type SessionStartResult = Report<{ briefing?: string }>;

/** A coding agent's hook: tells it the rules before it starts. */
export async function sessionStart(request: RequestScope, input: Buffer, cwd: string): Promise<SessionStartResult> {
  const work = runningWork();
  const lines = await inAgentSession(request, hookMessage(input, cwd).folder, async ({ repository, target, head }) => {
    const { policy } = target;
    const change = head && judgeChange(await branchFacts(repository, target, head), { name: 'start' }).change;
    if (change) return briefingForChange(change, work?.goal);
    const contractName = work?.contract ?? policy.startContract ?? DEFAULT_CONTRACT;
    return briefingBeforePlan(policy, { goal: work?.goal, contractName, onAgentBranch: head !== undefined });
  });
  const feedback = work?.feedback ? work.feedback.split('\n') : [];
  return report({}, { briefing: lines?.concat(feedback).map(printable).join('\n') });
}
