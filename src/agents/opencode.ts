import { readdirSync, readFileSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { refusal } from '../core/findings.js';
import { FileEditor, withJsonValue } from '../system/file-editor.js';
import { textIfPresent } from '../system/files.js';
import { assetPath } from '../system/package.js';
import { userFolder } from '../system/user-folders.js';
import type { Agent, HookFormat } from './agent.js';
import { hasFlag, hasOperand } from './command-line.js';

const MARK = '// Written by plangate. `gate uninstall` removes it.\n';
const SWITCHES = ['--auto', '-c', '--continue', '--thinking', '--print-logs', '--mini'];

/** It has no hook commands, so a small plugin calls them. */
const plugin: HookFormat = {
  install(file, gate, editor) {
    const source = readFileSync(assetPath('opencode-plugin.js'), 'utf8');
    const text = MARK + source.replace('"GATE_COMMAND"', () => JSON.stringify(gate));
    const present = textIfPresent(file)?.replaceAll('\r\n', '\n');
    if (present !== undefined && !present.includes(MARK))
      throw refusal('usage', `${file} was not written by gate`, { hint: 'rename it, then try again.' });
    if (present !== text) editor.write(file, text);
    return present !== text;
  },
  uninstall(file, editor) {
    if (!textIfPresent(file)?.includes(MARK.trim())) return;
    editor.remove(file);
    for (const folder of [dirname(file), dirname(dirname(file))])
      if (readdirSync(folder).length === 0) rmdirSync(folder);
  },
};

export const opencode: Agent = {
  name: 'opencode',
  shellVariable: 'OPENCODE',
  projectFile: '.opencode/plugins/plangate.js',
  userFile: () => userFolder('config', 'opencode/plugins/plangate.js'),
  hooks: plugin,
  writeTools: ['write', 'edit', 'multiedit', 'patch', 'apply_patch'],
  state: () => ({
    folders: (['config', 'data', 'state', 'cache'] as const).map((kind) => userFolder(kind, 'opencode')),
  }),
  launch([program, ...args], { gate, prompt, folder }) {
    const file = join(folder, 'plangate.js');
    plugin.install(file, gate, new FileEditor(folder));
    const own = process.env.OPENCODE_CONFIG_CONTENT || '{}';
    const env = { OPENCODE_CONFIG_CONTENT: withJsonValue(own, ['plugin', -1], pathToFileURL(file).href) };
    if (args[0] === 'run')
      return {
        argv: [program, 'run', ...(hasOperand(args.slice(1), SWITCHES) ? [] : [prompt]), ...args.slice(1)],
        env,
      };
    const isPrompted = hasOperand(args, SWITCHES) || hasFlag(args, '--prompt');
    return { argv: [program, ...args, ...(isPrompted ? [] : ['--prompt', prompt])], env };
  },
};
