import { homedir } from 'node:os';
import { join } from 'node:path';
import { toJson } from '../core/text.js';
import { FileEditor } from '../system/file-editor.js';
import { userFolder } from '../system/user-folders.js';
import type { Agent } from './agent.js';
import { shareTrust } from './claude-trust.js';
import { hasFlag, hasOperand } from './command-line.js';
import { hookGroups, jsonHooks } from './json-hooks.js';

const EVENTS = { beforeTool: 'PreToolUse', sessionStart: 'SessionStart', stop: 'Stop' };
const WRITE_TOOLS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'];
const SWITCHES = ['-p', '--print', '-c', '--continue', '--verbose', '--dangerously-skip-permissions'];

const home = () => process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');

/** Claude Code */
export const claude: Agent = {
  name: 'claude',
  shellVariable: 'CLAUDECODE',
  projectFile: '.claude/settings.json',
  userFile: () => join(home(), 'settings.json'),
  hooks: jsonHooks(EVENTS, WRITE_TOOLS),
  writeTools: WRITE_TOOLS,
  state: () => ({
    folders: [home(), userFolder('state', 'claude'), userFolder('cache', 'claude-cli-nodejs')],
    jsonFiles: process.env.CLAUDE_CONFIG_DIR ? [] : [join(homedir(), '.claude.json')],
  }),
  shareTrust: (request, run) =>
    shareTrust(request, join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json'), run),
  launch([program, ...args], { gate, prompt, folder, gitDir }) {
    // Plugins add up, where a second --settings would replace the user's own.
    const plugin = join(folder, 'plugin');
    const editor = new FileEditor(plugin);
    editor.write(join(plugin, '.claude-plugin/plugin.json'), toJson({ name: 'plangate' }));
    editor.write(join(plugin, 'hooks/hooks.json'), toJson({ hooks: hookGroups(EVENTS, WRITE_TOOLS, gate) }));
    // First, since some of its flags take every word that follows.
    const first = hasOperand(args, SWITCHES) ? [] : [prompt];
    // Its own sandbox would keep git read-only. --add-dir makes it ask a question, so that is the second choice.
    const allowing = `--settings=${JSON.stringify({ sandbox: { filesystem: { allowWrite: [`/${gitDir}`] } } })}`;
    const writable = !gitDir ? [] : [hasFlag(args, '--settings') ? `--add-dir=${gitDir}` : allowing];
    return { argv: [program, ...first, ...writable, `--plugin-dir=${plugin}`, ...args] };
  },
};
