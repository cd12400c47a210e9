import { existsSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { pathsToWrite } from '../../agents/payload.js';
import { expectedFindings, finding, type Report, refusal, report } from '../../core/findings.js';
import { dig, parseJson } from '../../core/input/document.js';
import { judge } from '../../core/judge/change.js';
import { intendedWrite } from '../../core/judge/rules/files.js';
import { isAgentBranch } from '../../core/policy/policy.js';
import { pendingFacts } from '../../facts/pending.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { git, gitIn } from '../../git/process.js';
import { HEADS } from '../../git/read/refs.js';
import { type Revision, resolveRevision } from '../../git/read/revision.js';
import { Repository } from '../../git/repository.js';
import { combined } from '../../steps/judging/result.js';
import { withoutPolicy } from '../../steps/policy-fault.js';
import { isInside, realLocation } from '../../system/files.js';

interface AgentCheckout {
  repository: Repository;
  target: Target;
  head: Revision;
}

/** A coding agent's hook: stops a write to an unplanned path before it happens. */
export async function beforeWrite(input: Buffer, cwd: string): Promise<Report> {
  const payload = parseJson(input);
  if (payload.problem !== undefined) throw refusal('usage', `the agent's message ${payload.problem}`);
  const paths = pathsToWrite(payload.value);
  if (!paths) return report();
  const agentFolder = resolve(cwd, String(dig(payload.value, 'cwd') ?? '.'));
  const unknown = finding('usage', "the agent's message names no file that gate can read", {
    hint: 'report this, with the name of the agent.',
  });
  if (paths.length === 0) return inAgentCheckout(agentFolder, async () => report({ findings: [unknown] }));

  const reports: Report[] = [];
  for (const file of paths.map((path) => realLocation(resolve(agentFolder, path)))) {
    reports.push(await inAgentCheckout(file, (checkout) => judgeWrite(checkout, file)));
    reports.push(await inAgentCheckout(agentFolder, (checkout) => strayFromWorktree(checkout, file)));
  }
  return combined(reports.filter(({ ok }) => !ok).slice(0, 1));
}

/** Passes where the path is in no checkout, or in one that is on a person's branch. */
async function inAgentCheckout(path: string, decide: (checkout: AgentCheckout) => Promise<Report>): Promise<Report> {
  const repository = await Repository.open(nearestFolder(path)).catch(
    (error: unknown) => void expectedFindings(error, ['usage']),
  );
  if (!repository) return report();
  try {
    // No plan reaches into a submodule, so the checkout around it has the first word.
    const superproject = await git(gitIn(repository.cwd), ['rev-parse', '--show-superproject-working-tree']);
    const around = superproject ? await inAgentCheckout(superproject, decide) : report();
    if (!around.ok) return around;
    const { current: branch, commits } = await repository.branches();
    if (branch === undefined) return report();
    const target = await loadTarget(repository, { branch, head: commits.get(HEADS + branch) }).catch((error: unknown) =>
      withoutPolicy(error, [branch]),
    );
    if ('ok' in target) return target;
    if (!isAgentBranch(branch, target.policy)) return report();
    return await decide({ repository, target, head: await resolveRevision(repository, 'HEAD') });
  } finally {
    repository.close();
  }
}

const nearestFolder = (path: string): string =>
  existsSync(path) && statSync(path).isDirectory() ? path : nearestFolder(dirname(path));

/** Other faults of the branch don't block it: it may be their cure. */
async function judgeWrite({ repository, target, head }: AgentCheckout, file: string): Promise<Report> {
  const path = relative(repository.cwd, file);
  const status = Promise.resolve({ staged: [], unstaged: [] });
  const facts = await pendingFacts(repository, target, head, status);
  const { change, findings } = judge(facts, target.policy);
  if (!change) return report({ findings });
  return report({ findings: intendedWrite(change, path) });
}

/** An agent that works in a worktree must not reach into the main checkout, or into .git. */
async function strayFromWorktree({ repository, head }: AgentCheckout, file: string): Promise<Report> {
  const { commonDir } = repository.paths;
  const isElsewhere = !isInside(repository.cwd, file) && isInside(commonDir.replace(/\/\.git$/, ''), file);
  if (!isElsewhere && !isInside(commonDir, file)) return report();
  const hint = `work only on the planned files in ${repository.cwd}.`;
  return report({
    findings: [finding('surprise-file', `the write is outside the checkout of ${head.name}`, { path: file, hint })],
  });
}
