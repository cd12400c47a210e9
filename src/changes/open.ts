import { branchOf, idOfBranch, isChangeId, planPathOf } from '../core/evidence/files.js';
import { messageOf, type Note, note, type Report, refusal, refuseIfAny, report } from '../core/findings.js';
import type { ChangeSummary } from '../core/generated/types.js';
import { isAgentBranch } from '../core/judge/branch.js';
import { judgeChange } from '../core/judge/change.js';
import { summarise } from '../core/judge/summary.js';
import { allowedPaths } from '../core/policy/globs.js';
import { type Contract, chosenContract } from '../core/policy/policy.js';
import { listed, quote, shellWord } from '../core/text.js';
import { branchFacts } from '../facts/branch.js';
import type { Target } from '../facts/target/policy.js';
import { notesOnRenamedTarget } from '../facts/target/renamed.js';
import { loadTarget } from '../facts/target/target.js';
import { type Context, repositoryPath } from '../git/context.js';
import { type Revision, resolveRevision } from '../git/read/revision.js';
import type { Repository } from '../git/repository.js';
import { advanceBranch, switchTo } from '../git/write/branches.js';
import { composeMessage, makeCommit, requireIdentity, storeFile, treeWith } from '../git/write/commits.js';
import { recordBase, recordChange } from '../git/write/publish.js';
import { notesOnInactiveHooks } from '../setup/hooks/check.js';
import { runningWork } from '../system/environment.js';
import { baseToRecord, createChangeBranch, newId, requireFreeName, requireUnusedId } from './branches/create.js';
import { removeChange } from './branches/remove.js';
import { prepareCheckoutOrUndo } from './branches/worktree-dependencies.js';
import { contractNameIn, type PlanOptions, validPlan } from './plans/validate.js';

export interface StartOptions extends PlanOptions {
  file: string[];
  test?: string;
  name?: string;
  here?: boolean;
  switch?: boolean;
  message?: string;
}

export type StartResult = Report<{
  id: string;
  branch: string;
  commit: string;
  worktree?: string;
  target: string;
  /** The folder in which the test runs, if that is not the root. */
  cwd?: string;
  changes: ChangeSummary[];
}>;

/** Commits an open plan before any work: on a new branch, with a worktree or in this checkout, or on the current one. */
export async function openChange(context: Context, goal: string, asked: StartOptions): Promise<StartResult> {
  const { request, repository } = context;
  const head = asked.here ? await resolveRevision(repository, 'HEAD') : undefined;
  const target = await loadTarget(repository, { base: asked.base, branch: head?.branch, head: head?.commit });
  const options = { ...asked, contract: asked.contract ?? runningWork()?.contract ?? target.policy.startContract };
  const files = [...new Set(options.file.map((given) => repositoryPath(context, given)))].map((path) => ({ path }));
  const document = { value: { goal, files, test_command: options.test ?? onlyTestOf(target, options) } };
  const { stored, contract } = await validPlan(context, target, document, options);

  const ownName = idOfBranch(head?.branch ?? '');
  const id = options.name ?? (isChangeId(ownName) ? ownName : newId(goal));
  if (head) await requireFreshAgentBranch(repository, target, head);
  await (head ? requireUnusedId : requireFreeName)(repository, target, id);
  await requireIdentity(repository);

  const parent = await repository.objects.commit((head ?? target).commit);
  const tree = await treeWith(repository, parent.tree, [await storeFile(repository, planPathOf(id), stored)]);
  const message = await composeMessage(repository, target.policy.commits, `Plan: ${goal}`, options.message);
  const commit = await makeCommit(repository, tree, [parent.id], message);
  const facts = await branchFacts(repository, target, { name: branchOf(id), branch: branchOf(id), ...head, commit });
  const verdict = judgeChange(facts, { name: 'start' });
  refuseIfAny({ findings: verdict.findings });
  const unhooked = await notesOnInactiveHooks(request, repository.cwd);
  await request.stopIfCancelled();

  // Which of several `gate.base` an existing branch was cut from is only a guess.
  const base = head && options.base === undefined ? undefined : await baseToRecord(repository, target, options.base);
  const changes = summarise(verdict, commit);
  const started = { target: target.name, cwd: contract.cwd, changes };
  const advice = [
    ...(await notesOnRenamedTarget(repository, target, options.base)),
    ...(asked.contract ? [] : betterContract(target, contract, files)),
    ...verdict.notes,
    ...unhooked,
  ];
  if (!head?.branch) {
    const { notes, ...created } = await createChangeBranch(repository, { id, commit, base, keep: !asked.switch });
    if (asked.switch) await switchOrUndo(context, created.branch);
    const linked = asked.switch ? [] : await prepareCheckoutOrUndo(context, id, contract);
    return report({ notes: [...advice, ...notes, ...linked] }, { ...created, ...started });
  }
  await advanceBranch(repository, { branch: head.branch, from: head.commit, to: commit });
  if (base) await recordBase(repository, head.branch, base);
  if (id !== ownName) await recordChange(repository, head.branch, id);
  return report({ notes: advice }, { id, branch: head.branch, commit, ...started });
}

/** In a repository of several projects, the usual contract would run the wrong tests and then wait for a person. */
function betterContract({ policy }: Target, used: Contract, files: { path: string }[]): Note[] {
  const paths = files.map(({ path }) => path);
  if (paths.some(allowedPaths(used.paths))) return [];
  const [name] = Object.entries(policy.contracts).find(([, other]) => paths.every(allowedPaths(other.paths))) ?? [];
  if (name === undefined) return [];
  const hint = `to use its tests, discard this change and start again with \`--contract ${name}\`.`;
  return [note('manual-step', `these files belong to the contract ${quote(name)}`, { hint })];
}

/** Edits that are not committed come along, as with `git switch`. */
async function switchOrUndo({ request, repository }: Context, branch: string): Promise<void> {
  try {
    await switchTo(repository, branch);
  } catch (cause) {
    await request.undoDespiteCancel(() => removeChange(repository, branch, []));
    throw refusal('checkout-busy', 'this checkout could not be switched to the new branch', {
      detail: messageOf(cause),
      cause,
    });
  }
}

function onlyTestOf({ policy }: Target, options: PlanOptions): string | undefined {
  const { tests } = chosenContract(policy, contractNameIn(options));
  if (tests.length === 1) return tests[0];
  throw refusal('usage', 'the contract allows several test commands', {
    hint: `choose one with --test: ${listed(tests.map(shellWord))}.`,
  });
}

async function requireFreshAgentBranch(repository: Repository, target: Target, head: Revision): Promise<void> {
  if (!isAgentBranch(head.branch, target.policy)) {
    const globs = listed([...new Set([branchOf('**'), ...target.policy.agentBranches])]);
    throw refusal('usage', `--here needs an agent branch (${globs}), and ${quote(head.name)} is none`, {
      hint: 'use --switch to make one in this checkout, or leave out --here to get a new branch and worktree.',
    });
  }
  refuseIfAny(judgeChange(await branchFacts(repository, target, head), { name: 'plan' }));
}
