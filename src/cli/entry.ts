// The `gate` command. Hooks run on every commit, so they are in this small bundle; the rest loads on demand.
import { HOOKS, runHook } from './hook.js';
import { failClosed } from './respond.js';

const args = process.argv.slice(2);
const [command, hookName = ''] = args;
const json = args.includes('--json');

if (command === 'hook' && HOOKS.has(hookName) && !args.includes('--help') && !args.includes('-h')) {
  failClosed(json);
  void runHook(hookName, json);
} else {
  void import('./main.js').then(({ main }) => main(args));
}
