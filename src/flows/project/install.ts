import { installAgentHooks } from '../../agents/install.js';
import { agentNamed } from '../../agents/known.js';
import { note, type Report, refusal, report } from '../../core/findings.js';
import type { Context } from '../../git/context.js';
import { isCutLoose, listWorktrees } from '../../git/read/worktrees.js';
import { type HookManager, installHooks } from '../../setup/hooks/install.js';
import { projectInCheckout } from '../../setup/project.js';
import { nearestProjectFolder } from '../../setup/projects.js';
import { FileEditor } from '../../system/file-editor.js';

export type InstallResult = Report<{ written: string[] }>;

export async function install(
  { repository, cwd }: Context,
  options: { hooks?: HookManager; agent?: string[]; user?: boolean },
): Promise<InstallResult> {
  const root = repository.root();
  const editor = new FileEditor(root);
  if (options.user && !options.agent) throw refusal('usage', '--user needs --agent NAME');
  const scope = { root, user: options.user };
  const agentNotes = (options.agent ?? []).flatMap((name) => installAgentHooks(agentNamed(name), scope, editor));
  const folder = nearestProjectFolder(await projectInCheckout(repository), cwd);
  const notes = await installHooks(repository, editor, options.hooks, folder);
  const loose = (await listWorktrees(repository)).filter(({ path }) => isCutLoose(path));
  const hint = 'run `git worktree repair` here.';
  const ofLoose = loose.map(({ path }) =>
    note('manual-step', 'a worktree has lost its link to this repository', { path, hint }),
  );
  return report({ notes: [...notes, ...agentNotes, ...ofLoose] }, { written: editor.written });
}
