import { existsSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { GATE_VERSION } from '../core/generated/version.js';
import { dig } from '../core/input/document.js';
import { sha256 } from '../core/objects/ids.js';
import { shellWord, toJson } from '../core/text.js';
import { FileEditor } from '../system/file-editor.js';
import type { Agent } from './agent.js';
import { hasFlag, hasOperand } from './command-line.js';
import { hookGroups, jsonHooks } from './json-hooks.js';

const EVENTS = { beforeTool: 'BeforeTool', sessionStart: 'SessionStart', stop: 'AfterAgent' };
const WRITE_TOOLS = ['write_file', 'replace'];
const SWITCHES = ['-y', '--yolo', '-d', '--debug', '-s', '--sandbox', '--skip-trust'];

const home = () => join(process.env.GEMINI_CLI_HOME || homedir(), '.gemini');

/** Gemini CLI */
export const gemini: Agent = {
  name: 'gemini',
  shellVariable: 'GEMINI_CLI',
  projectFile: '.gemini/settings.json',
  userFile: () => join(home(), 'settings.json'),
  hooks: jsonHooks(EVENTS, WRITE_TOOLS),
  writeTools: WRITE_TOOLS,
  async resolvePath(given, { tool, cwd, input }) {
    if (isAbsolute(given) || existsSync(resolve(cwd, given))) return [given];
    const path = existsSync(join(cwd, given.split('/')[0] ?? '')) ? given : given.replace(/^@\/*/, '');
    // In plan mode it writes such a name to a folder of its own, and nothing tells a hook which mode it is in.
    if (/^[^/]+\.md$/.test(path) && !existsSync(join(cwd, path))) return [];
    if (tool !== 'replace' || dig(input, 'old_string') === '' || existsSync(join(cwd, path))) return [path];
    // It edits the one file whose path ends like this.
    const { escapePath, glob } = await import('tinyglobby');
    const found = await glob(`**/${escapePath(path)}`, { cwd, dot: true, ignore: ['**/{.git,node_modules}/**'] });
    return found.length === 1 ? found : [path];
  },
  state: () => ({ folders: [home()] }),
  launch([program, ...args], { gate, prompt, checkout, gitDir }) {
    // It takes settings for one run only from a file that root owns. An extension reaches all of the user's
    // sessions while it is there, so these hooks act in this checkout alone.
    const name = `plangate-${sha256(checkout).slice(0, 8)}`;
    const extension = join(home(), 'extensions', name);
    const onlyHere = `[ "$(pwd -P)" != ${shellWord(checkout)} ] || ${gate}`;
    const editor = new FileEditor(extension);
    rmSync(extension, { recursive: true, force: true });
    editor.write(join(extension, 'gemini-extension.json'), toJson({ name, version: GATE_VERSION }));
    editor.write(join(extension, 'hooks/hooks.json'), toJson({ hooks: hookGroups(EVENTS, WRITE_TOOLS, onlyHere) }));
    const isPrompted = hasOperand(args, SWITCHES) || hasFlag(args, '-p', '--prompt', '-i', '--prompt-interactive');
    return {
      argv: [program, ...(isPrompted ? [] : [prompt]), ...args],
      env: gitDir ? { GEMINI_CLI_TRUST_WORKSPACE: 'true' } : undefined,
      leftover: extension,
    };
  },
};
