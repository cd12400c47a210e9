import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { ifPresent } from '../../system/files.js';
import { type Invocation, type Outcome, runProcess } from '../../system/process.js';

/** Kept among the caches, though nothing would fetch them again during a run. */
export const DOWNLOADED_PROGRAMS = [
  '.cache/node/corepack',
  '.cache/ms-playwright',
  '.cache/puppeteer',
  '.cache/Cypress',
];

/** What one command may reach. */
export interface Reach {
  checkout: string;
  /** Throwaway folders that stand in for the user's home and for /tmp. */
  home: string;
  tmp: string;
  /** Setup runs the target's code, so it may write the checkout's .git and read registry settings. */
  isSetup: boolean;
  network: boolean;
  /** Setup downloads into the throwaway home. Without setup, the user's package caches are lent read-only. */
  lendsCaches: boolean;
  readable: string[];
  hiddenFolders: string[];
  hiddenFiles: string[];
}

/** A way to run commands. Another sandbox is another one of these. */
export interface Isolation {
  /** As a receipt names it. */
  name: string;
  run(invocation: Invocation, reach: Reach): Promise<Outcome>;
}

/** No protection from a hostile command. It only keeps a careless one from changing the user's git settings. */
export const unsandboxed: Isolation = {
  name: 'none',
  run(invocation, { home, tmp }) {
    mirrorHome(home);
    return runProcess({ ...invocation, env: { ...invocation.env, HOME: home, TMPDIR: tmp } });
  },
};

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
