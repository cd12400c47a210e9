import { basename } from 'node:path';
import { refusal } from '../core/findings.js';
import { listed, quote } from '../core/text.js';
import type { Agent } from './agent.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { gemini } from './gemini.js';
import { opencode } from './opencode.js';

export const AGENTS: Agent[] = [claude, codex, gemini, opencode];

export const agentOfProgram = (program: string) => AGENTS.find(({ name }) => name === basename(program));

/** The agent in whose shell this process runs. */
export const callingAgent = () => AGENTS.find(({ shellVariable }) => process.env[shellVariable]);

export function agentNamed(name: string): Agent {
  const agent = AGENTS.find((known) => known.name === name);
  if (agent) return agent;
  throw refusal('usage', `gate knows no agent ${quote(name)}`, {
    hint: `choose from ${listed(AGENTS.map((known) => known.name))}.`,
  });
}
