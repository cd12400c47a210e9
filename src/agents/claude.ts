import type { Agent } from './agent.js';

export const claude: Agent = {
  name: 'claude',
  settingsFile: '.claude/settings.json',
  beforeToolEvent: 'PreToolUse',
  writeTools: ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'],
};
