import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { refusal } from '../../core/findings.js';
import { ifPresent } from '../../system/files.js';
import { endProcessesWith } from '../../system/liveness.js';
import { type Invocation, runProcess } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';
import { DOWNLOADED_PROGRAMS } from './host-paths.js';
import type { SandboxPolicy } from './sandbox.js';

/** The whole path of a Unix socket must fit in about a hundred bytes. */
const MAX_TMPDIR_LENGTH = 48;

/** No protection from a hostile command. It only keeps a careless one from changing the user's git settings. */
export async function runUnsandboxed(request: RequestScope, invocation: Invocation, { home, tmp }: SandboxPolicy) {
  if (typeof home !== 'string') throw refusal('internal-error', 'layers need a sandbox');
  mirrorHome(home);
  const short = tmp.length > MAX_TMPDIR_LENGTH ? `/tmp/gate-${randomBytes(6).toString('hex')}` : undefined;
  if (short) symlinkSync(tmp, short);
  try {
    return await runProcess(request, { ...invocation, env: { ...invocation.env, HOME: home, TMPDIR: short ?? tmp } });
  } finally {
    endProcessesWith(`TMPDIR=${short ?? tmp}`);
    if (short) rmSync(short, { force: true });
  }
}

/** Links to everything in the real home, apart from the caches and the file that `git config --global` writes. */
function mirrorHome(home: string): void {
  const mark = join(home, '.gate-mirror');
  if (existsSync(mark)) return;
  writeFileSync(mark, '');
  const names = (ifPresent(() => readdirSync(homedir())) ?? []).filter(
    (name) => !['.gitconfig', '.cache', '.gate-mirror'].includes(name),
  );
  for (const name of [...names, ...DOWNLOADED_PROGRAMS].filter((path) => existsSync(join(homedir(), path)))) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    symlinkSync(join(homedir(), name), join(home, name));
  }
  appendFileSync(join(home, '.gitconfig'), `[include]\npath = ${JSON.stringify(join(homedir(), '.gitconfig'))}\n`);
}
