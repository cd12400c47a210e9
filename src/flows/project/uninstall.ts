import { uninstallAgentHooks } from '../../agents/install.js';
import { AGENTS, agentNamed } from '../../agents/known.js';

import { type Report, report } from '../../core/findings.js';
import type { Context } from '../../git/context.js';
import { uninstallHooks } from '../../setup/hooks/install.js';
import { FileEditor } from '../../system/file-editor.js';

export type UninstallResult = Report<{ written: string[] }>;

/** With agents, only their hooks. */
export async function uninstall(
  { repository }: Context,
  options: { agent?: string[]; user?: boolean },
): Promise<UninstallResult> {
  const root = repository.root();
  const editor = new FileEditor(root);
  for (const agent of options.agent?.map(agentNamed) ?? AGENTS)
    uninstallAgentHooks(agent, { root, user: options.user }, editor);
  if (!options.agent && !options.user) await uninstallHooks(repository, editor);
  return report({}, { written: editor.written });
}
