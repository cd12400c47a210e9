import type { Agent } from './agent.js';

export const gemini: Agent = {
  name: 'gemini',
  settingsFile: '.gemini/settings.json',
  beforeToolEvent: 'BeforeTool',
  writeTools: ['write_file', 'replace'],
};
