import type { Agent } from './agent.js';

export const codex: Agent = {
  name: 'codex',
  settingsFile: '.codex/hooks.json',
  beforeToolEvent: 'PreToolUse',
  writeTools: ['apply_patch'],
  manualStep: {
    message: 'Codex runs a hook only once you have trusted it',
    hint: 'start Codex here and approve the hook.',
  },
};
