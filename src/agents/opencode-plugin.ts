// Runs inside opencode, and turns its events into calls of the gate's three hooks.
import { spawnSync } from 'node:child_process';

const GATE = 'GATE_COMMAND';
const WRITE_TOOL = /^(write|edit|multiedit|patch|apply_patch)$/;

interface Turn {
  agent?: string;
  model?: unknown;
}

interface Host {
  directory: string;
  client: { session: { prompt(request: unknown): Promise<unknown> } };
}

interface Event {
  type: string;
  properties: {
    info?: { id: string; parentID?: string };
    part?: { type: string; text?: string; reason?: string; sessionID: string };
  };
}

export async function plangate({ client, directory: cwd }: Host) {
  const hook = (name: string, message = {}) =>
    spawnSync('/bin/sh', ['-c', `${GATE} hook ${name}`], {
      cwd,
      input: JSON.stringify({ cwd, ...message }),
      encoding: 'utf8',
    });
  const answerOf = (name: string, message = {}) => JSON.parse(hook(name, message).stdout || '{}');
  /** Turns that a person began, and that have not been sent back. */
  const turns = new Map<string, Turn>();
  const subagents = new Set<string>();
  const lastWords = new Map<string, string | undefined>();
  let rules: string | undefined;
  let reason: string | undefined;

  return {
    async 'experimental.chat.system.transform'(_: unknown, { system }: { system: string[] }) {
      rules ??= answerOf('session-start').hookSpecificOutput?.additionalContext ?? '';
      if (rules) system.push(rules);
    },
    async 'tool.execute.before'({ tool }: { tool: string }, { args }: { args: unknown }) {
      if (!WRITE_TOOL.test(tool)) return;
      const { status, stderr } = hook('before-write', { tool_name: tool, tool_input: args });
      if (status !== 0) throw new Error(stderr || 'The gate could not be run, so the write is blocked.');
    },
    async 'chat.message'(
      { sessionID, agent, model }: Turn & { sessionID: string },
      { parts }: { parts: { text?: string }[] },
    ) {
      const isOurs = reason !== undefined && parts[0]?.text === reason;
      if (!isOurs && !subagents.has(sessionID) && agent !== 'plan') turns.set(sessionID, { agent, model });
    },
    async event({ event: { type, properties } }: { event: Event }) {
      const { info, part } = properties;
      if (type === 'session.created' && info?.parentID) subagents.add(info.id);
      if (part?.type === 'text') lastWords.set(part.sessionID, part.text);
      // When the session is idle, `opencode run` has left already.
      if (part?.type !== 'step-finish' || part.reason !== 'stop') return;
      const turn = turns.get(part.sessionID);
      turns.delete(part.sessionID);
      if (turn) reason = answerOf('stop', { last_assistant_message: lastWords.get(part.sessionID) }).reason;
      if (turn && reason)
        await client.session.prompt({
          path: { id: part.sessionID },
          body: { ...turn, parts: [{ type: 'text', text: reason }] },
        });
    },
  };
}
