import { runHook } from './hook.js';
import { failClosed } from './respond.js';
import { whenWritten } from './terminal.js';

failClosed(false);
// Node's orderly shutdown would add a twentieth to every commit.
void runHook(process.argv[3] ?? '', false)
  .then(whenWritten)
  .then(() => process.exit());
