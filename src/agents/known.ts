import { refusal } from '../core/findings.js';
import { listed, quote } from '../core/text.js';
import type { Agent } from './agent.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { gemini } from './gemini.js';

export const AGENTS: Agent[] = [claude, codex, gemini];

export function agentNamed(name: string): Agent {
  const agent = AGENTS.find((known) => known.name === name);
  if (agent) return agent;
  throw refusal('usage', `gate knows no agent ${quote(name)}`, {
    hint: `choose from ${listed(AGENTS.map((known) => known.name))}.`,
  });
}
