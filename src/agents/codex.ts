import { homedir } from 'node:os';
import { join } from 'node:path';
import { isRecord } from '../core/input/document.js';
import { sha256 } from '../core/objects/ids.js';
import type { Agent } from './agent.js';
import { hasOperand } from './command-line.js';
import { type HookGroup, hookGroups, jsonHooks } from './json-hooks.js';

const EVENTS = { beforeTool: 'PreToolUse', sessionStart: 'SessionStart', stop: 'Stop' };
const WRITE_TOOLS = ['apply_patch'];
const SWITCHES = [
  ...['--json', '--ephemeral', '--search', '--oss', '--no-alt-screen', '--full-auto', '--approve-for-me', '--trust'],
  ...['--skip-git-repo-check', '--dangerously-bypass-approvals-and-sandbox', '--yolo'],
];
const HOOK_TIMEOUT_SECONDS = 600;

const home = () => process.env.CODEX_HOME || join(homedir(), '.codex');

/** Codex */
export const codex: Agent = {
  name: 'codex',
  shellVariable: 'CODEX_THREAD_ID',
  projectFile: '.codex/hooks.json',
  userFile: () => join(home(), 'hooks.json'),
  hooks: jsonHooks(EVENTS, WRITE_TOOLS),
  manualStep: {
    message: 'Codex runs a hook only once you have trusted it',
    hint: 'start Codex here and approve the hooks.',
  },
  writeTools: WRITE_TOOLS,
  state: () => ({ folders: [home()] }),
  launch([program, ...args], { gate, prompt, checkout, path, gitDir }) {
    const groups = hookGroups(EVENTS, WRITE_TOOLS, gate);
    const state = Object.fromEntries(Object.entries(groups).map(([event, [group]]) => trustIn(event, group)));
    const flags = ['-c', `hooks=${inlineToml({ ...groups, state })}`];
    // It starts login shells, which set PATH afresh.
    flags.push('-c', `shell_environment_policy.set.PATH=${inlineToml(path)}`);
    // Its own sandbox would keep git read-only, and a folder that it has not seen before as well.
    if (gitDir)
      flags.push('-c', `projects=${inlineToml({ [checkout]: { trust_level: 'trusted' } })}`, '--add-dir', gitDir);
    const last = hasOperand(
      args.filter((word) => word !== 'exec' && word !== 'e'),
      SWITCHES,
    )
      ? []
      : ['--', prompt];
    return { argv: [program, ...flags, ...args, ...last] };
  },
};

/** What Codex records when a person trusts one hook. Its flag for skipping the question would trust every hook. */
function trustIn(event: string, { matcher, hooks: [{ type, command }] }: HookGroup) {
  const name = event.replace(/(?<=.)[A-Z]/g, '_$&').toLowerCase();
  // The keys are in the order in which Codex hashes them.
  const identity = {
    event_name: name,
    hooks: [{ async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type }],
    matcher,
  };
  return [`/<session-flags>/config.toml:${name}:0:0`, { trusted_hash: `sha256:${sha256(JSON.stringify(identity))}` }];
}

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml)}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}=${inlineToml(inner)}`)}}`;
}
