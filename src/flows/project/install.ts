import { agentNamed } from '../../agents/known.js';
import { installAgentHook } from '../../agents/settings.js';
import { type Report, report } from '../../core/findings.js';
import { checkoutFiles } from '../../git/read/tracked-files.js';
import { type HookManager, installHooks } from '../../setup/hooks/install.js';
import { nearestProjectFolder } from '../../setup/projects.js';
import type { Context } from '../../steps/context.js';
import { FileEditor } from '../../system/file-editor.js';

export type InstallResult = Report<{ written: string[] }>;

export async function install(
  { repository, cwd }: Context,
  options: { hooks?: HookManager; agent?: string[] },
): Promise<InstallResult> {
  const root = repository.root();
  const editor = new FileEditor(root);
  const agentNotes = (options.agent ?? []).flatMap((name) => installAgentHook(root, agentNamed(name), editor));
  const folder = nearestProjectFolder({ root, files: await checkoutFiles(repository) }, cwd);
  const notes = await installHooks(repository, editor, options.hooks, folder);
  return report({ notes: [...notes, ...agentNotes] }, { written: editor.written });
}
