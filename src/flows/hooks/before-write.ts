import { existsSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { hookMessage, pathsToWrite } from '../../agents/payload.js';
import { expectedFindings, type Remarks, type Report, report } from '../../core/findings.js';
import { classifyBranch } from '../../core/judge/branch.js';
import { judgeChange } from '../../core/judge/change.js';
import type { WriteDestination } from '../../core/judge/facts.js';
import { pendingFacts } from '../../facts/pending.js';
import { orMissingPolicy } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { git, gitIn } from '../../git/process.js';
import { HEADS } from '../../git/read/refs.js';
import { resolveRevision } from '../../git/read/revision.js';
import { Repository } from '../../git/repository.js';
import { isInside, realLocation } from '../../system/files.js';
import type { RequestScope } from '../../system/request.js';

/** Where a write goes, as one checkout sees it. Undefined if that checkout has no say. */
type Locate = (repository: Repository) => WriteDestination | undefined;

/** A coding agent's hook: stops a write to an unplanned path before it happens. */
export async function beforeWrite(request: RequestScope, input: Buffer, cwd: string): Promise<Report> {
  const { message, folder: agentFolder } = hookMessage(input, cwd);
  const paths = await pathsToWrite(message, agentFolder);

  const questions: [folder: string, Locate][] = paths ? [] : [[agentFolder, () => ({ place: 'unknown' })]];
  for (const file of (paths ?? []).map((path) => realLocation(resolve(agentFolder, path)))) {
    questions.push([file, ({ cwd: root }) => ({ place: 'checkout', path: relative(root, file) })]);
    questions.push([agentFolder, (repository) => outsideCheckout(repository, file)]);
  }
  for (const [folder, locate] of questions) {
    const { findings } = await judgeWrite(request, folder, locate);
    if (findings.length > 0) return report({ findings }, {});
  }
  return report({}, {});
}

function outsideCheckout(
  { cwd: checkout, paths: { commonDir } }: Repository,
  path: string,
): WriteDestination | undefined {
  const inMainCheckout = !isInside(checkout, path) && isInside(commonDir.replace(/\/\.git$/, ''), path);
  return inMainCheckout || isInside(commonDir, path) ? { place: 'repository', path, checkout } : undefined;
}

const NOTHING_TO_JUDGE: Remarks = { findings: [], notes: [] };

/** There is nothing to judge where the path is in no checkout, or in one that is on a person's branch. */
async function judgeWrite(request: RequestScope, path: string, locate: Locate): Promise<Remarks> {
  const repository = await Repository.open(request, nearestFolder(path)).catch(
    (error: unknown) => void expectedFindings(error, ['usage']),
  );
  if (!repository) return NOTHING_TO_JUDGE;
  try {
    // No plan reaches into a submodule, so the checkout around it has the first word.
    const superproject = await git(gitIn(request, repository.cwd), ['rev-parse', '--show-superproject-working-tree']);
    const around = superproject ? await judgeWrite(request, superproject, locate) : NOTHING_TO_JUDGE;
    if (around.findings.length > 0) return around;

    const { current: branch, commits } = await repository.branches();
    if (branch === undefined) return NOTHING_TO_JUDGE;
    const target = await orMissingPolicy(loadTarget(repository, { branch, head: commits.get(HEADS + branch) }));
    if ('faults' in target) return classifyBranch([branch], target);
    const destination = locate(repository);
    if (!destination || classifyBranch([branch], target.policy).holds === 'range') return NOTHING_TO_JUDGE;
    const head = await resolveRevision(repository, 'HEAD');
    const facts = await pendingFacts(repository, target, head, Promise.resolve({ staged: [], unstaged: [] }));
    return judgeChange(facts, { name: 'write', destination });
  } finally {
    repository.close();
  }
}

const nearestFolder = (path: string): string =>
  existsSync(path) && statSync(path).isDirectory() ? path : nearestFolder(dirname(path));
