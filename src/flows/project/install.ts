import { agentNamed } from '../../agents/known.js';
import { installAgentHook } from '../../agents/settings.js';
import { type Report, report } from '../../core/findings.js';
import { type HookManager, installHooks } from '../../setup/hooks/install.js';
import type { Context } from '../../steps/context.js';
import { FileEditor } from '../../system/file-editor.js';

export type InstallResult = Report<{ written: string[] }>;

export async function install(
  { repository }: Context,
  options: { hooks?: HookManager; agent?: string[] },
): Promise<InstallResult> {
  const root = repository.root();
  const editor = new FileEditor(root);
  const agentNotes = (options.agent ?? []).flatMap((name) => installAgentHook(root, agentNamed(name), editor));
  const notes = await installHooks(repository, editor, options.hooks);
  return report({ notes: [...notes, ...agentNotes] }, { written: editor.written });
}
