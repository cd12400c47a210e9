import { AGENT_NAMES, type Agent, installAgentHook, uninstallAgentHook } from '../../agents/settings.js';
import { type Report, report } from '../../core/findings.js';
import { type HookManager, installHooks, uninstallHooks } from '../../setup/hooks/install.js';
import type { Context } from '../../steps/context.js';
import { FileEditor } from '../../system/file-editor.js';

export async function install(
  { repository }: Context,
  options: { hooks?: HookManager; agent?: Agent },
): Promise<Report> {
  const root = repository.root();
  const editor = new FileEditor(root);
  const agentNotes = options.agent ? installAgentHook(root, options.agent, editor) : [];
  const notes = await installHooks(repository, editor, options.hooks);
  return report({ notes: [...notes, ...agentNotes], written: editor.written });
}

/** With an agent, only that agent's hook. */
export async function uninstall({ repository }: Context, { agent }: { agent?: Agent }): Promise<Report> {
  const root = repository.root();
  const editor = new FileEditor(root);
  for (const name of agent ? [agent] : AGENT_NAMES) uninstallAgentHook(root, name, editor);
  if (!agent) await uninstallHooks(repository, editor);
  return report({ written: editor.written });
}
