// The `gate` command. Hooks run on every commit, so they have a small bundle of their own.
import { compiled } from '../system/code-cache.js';
import { handOverToNewerNode, isTooOld } from './old-node.js';

const args = process.argv.slice(2);
const isHook = args[0] === 'hook' && args.length > 1 && !args.some((word) => word.startsWith('-'));

/** These need packages that only load as ES modules, or that are too large to bring to every command. */
const isRare = ['init', 'install', 'uninstall', 'doctor', 'mcp'].includes(
  args.find((word) => !word.startsWith('-')) ?? '',
);

if (process.platform === 'win32') {
  process.stderr.write(
    'Could not decide: gate does not run on Windows itself [usage]\nHint: install and run it in WSL.\n',
  );
  process.exitCode = 2;
} else if (isTooOld(process.versions.node)) handOverToNewerNode(require('node:child_process').spawnSync);
else if (isRare) void import('./main.js').then(({ main }) => main(args));
else compiled(isHook ? 'hooks' : 'commands').runInThisContext()(require, import.meta.dirname);
