// The `gate` command. Hooks run on every commit, so they have a bundle of their own; the rest loads on demand.
import { compiledHooks } from '../system/code-cache.js';
import { handOverToNewerNode, isTooOld } from './old-node.js';

const args = process.argv.slice(2);
const isHook = args[0] === 'hook' && args.length > 1 && !args.some((word) => word.startsWith('-'));

if (isTooOld(process.versions.node)) handOverToNewerNode(require('node:child_process').spawnSync);
else if (isHook) compiledHooks().runInThisContext()(require, import.meta.dirname);
else void import('./main.js').then(({ main }) => main(args));
