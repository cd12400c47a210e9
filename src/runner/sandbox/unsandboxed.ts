import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { ifPresent } from '../../system/files.js';
import { type Invocation, runProcess } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';
import { DOWNLOADED_PROGRAMS } from './host-paths.js';
import type { SandboxPolicy } from './sandbox.js';

/** No protection from a hostile command. It only keeps a careless one from changing the user's git settings. */
export function runUnsandboxed(request: RequestScope, invocation: Invocation, { home, tmp }: SandboxPolicy) {
  mirrorHome(home);
  return runProcess(request, { ...invocation, env: { ...invocation.env, HOME: home, TMPDIR: tmp } });
}

/** Links to everything in the real home, apart from the caches and the file that `git config --global` writes. */
function mirrorHome(home: string): void {
  if (existsSync(join(home, '.gitconfig'))) return;
  const names = (ifPresent(() => readdirSync(homedir())) ?? []).filter(
    (name) => name !== '.gitconfig' && name !== '.cache',
  );
  for (const name of [...names, ...DOWNLOADED_PROGRAMS].filter((path) => existsSync(join(homedir(), path)))) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    symlinkSync(join(homedir(), name), join(home, name));
  }
  writeFileSync(join(home, '.gitconfig'), `[include]\npath = ${JSON.stringify(join(homedir(), '.gitconfig'))}\n`);
}
