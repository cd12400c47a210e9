// What `gate update` can do only in a checkout: a rebase, and a merge whose conflicts a person resolves.
import { existsSync } from 'node:fs';
import { finding, messageOf, Refusal, refusal } from '../../core/findings.js';
import { shellWord } from '../../core/text.js';
import { withoutOwnPrograms } from '../../git/agent-checkout.js';
import { fieldsOf, git, gitIn, gitPath, noHooksIn } from '../../git/process.js';
import type { Repository } from '../../git/repository.js';
import { isMadeByGate } from '../../git/write/publish.js';

type Step = 'merge' | 'rebase';

const STATE_FILES: [string, Step][] = [
  ['MERGE_HEAD', 'merge'],
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase'],
];

export async function openStepIn({ request }: Repository, checkout: string): Promise<Step | undefined> {
  if (!existsSync(checkout)) return undefined;
  for (const [file, step] of STATE_FILES) if (existsSync(await gitPath(gitIn(request, checkout), file))) return step;
  return undefined;
}

/** Says what to type. */
export async function leftOpen(
  { request }: Repository,
  branch: string,
  worktree: string,
  step: Step,
): Promise<Refusal> {
  const unmerged = fieldsOf(await git(gitIn(request, worktree), ['ls-files', '--unmerged', '-z']));
  const paths = [...new Set(unmerged.map((entry) => entry.slice(entry.indexOf('\t') + 1)))];
  const finish = step === 'merge' ? 'git commit --no-edit' : 'git rebase --continue';
  const hint = `resolve the conflicts in ${worktree}, and run there: \`git add -u && ${finish} && gate update ${shellWord(branch)}\`. To give up, run \`git ${step} --abort\`.`;
  const findings = (paths.length > 0 ? paths : [undefined]).map((path) =>
    finding('merge-conflict', `a ${step} of ${branch} is open in its checkout`, { path, hint }),
  );
  return new Refusal(findings, { fields: { branch, worktree } });
}

/** Gives false if it stopped at a conflict, and is open. */
export async function runStep(
  repository: Repository,
  checkout: string,
  [step, ...args]: [Step, ...string[]],
): Promise<boolean> {
  const location = gitIn(repository.request, checkout);
  // A filter or a merge driver may name a script in the tree, which an agent may have written.
  const ownPrograms = isMadeByGate(checkout) ? withoutOwnPrograms(await repository.config()) : [];
  const settings = [...(await noHooksIn(location)), ...ownPrograms];
  try {
    await git(location, [step, ...args], { settings });
  } catch (cause) {
    if (await openStepIn(repository, checkout)) return false;
    if (!/overwritten|unstaged changes|uncommitted changes/.test(messageOf(cause))) throw cause;
    throw refusal('checkout-busy', `unsaved work in ${checkout} is in the way`, { detail: messageOf(cause), cause });
  } finally {
    repository.forgetRefsAndSettings();
  }
  return (await openStepIn(repository, checkout)) === undefined;
}
