import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Note, note } from '../core/findings.js';
import type { FileEditor } from '../system/file-editor.js';
import { findOnPath } from '../system/files.js';
import type { Agent } from './agent.js';

const FROM_MAIN_CHECKOUT =
  'PATH="$(git rev-parse --path-format=absolute --git-common-dir)/../node_modules/.bin:$PATH" ';

export interface Scope {
  root: string;
  /** The user's own settings, which an agent loads wherever it is started. */
  user?: boolean;
}

const fileOf = (agent: Agent, { root, user }: Scope) => (user ? agent.userFile() : join(root, agent.projectFile));

export function installAgentHooks(agent: Agent, scope: Scope, editor: FileEditor): Note[] {
  const isLocal = !scope.user && existsSync(join(scope.root, 'node_modules/.bin/gate'));
  if (!agent.hooks.install(fileOf(agent, scope), `${isLocal ? FROM_MAIN_CHECKOUT : ''}gate`, editor)) return [];
  const notOnPath = {
    message: 'gate is not on PATH, so the hook will block every write',
    hint: 'install plangate globally.',
  };
  const steps = [isLocal || findOnPath('gate') ? undefined : notOnPath, agent.manualStep];
  return steps.flatMap((step) => (step ? note('manual-step', step.message, { hint: step.hint }) : []));
}

export function uninstallAgentHooks(agent: Agent, scope: Scope, editor: FileEditor): void {
  agent.hooks.uninstall(fileOf(agent, scope), editor);
}
