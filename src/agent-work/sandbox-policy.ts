import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Agent } from '../agents/agent.js';
import { AGENTS } from '../agents/known.js';
import { refusal } from '../core/findings.js';
import { workFolderOf } from '../git/agent-checkout.js';
import { objectFoldersOf } from '../git/git-folder.js';
import type { Repository } from '../git/repository.js';
import { DOWNLOADED_PROGRAMS, hostSockets, toolchainPaths } from '../runner/sandbox/host-paths.js';
import type { AgentPolicy } from '../runner/sandbox/sandbox.js';
import { secretPaths } from '../runner/sandbox/secrets.js';
import type { Variables } from '../system/environment.js';
import { isInside, realLocation } from '../system/files.js';
import { GATE_SCRIPT, PACKAGE_ROOT } from '../system/package.js';
import { userFolder } from '../system/user-folders.js';
import { packageStores } from './package-stores.js';

// What an agent under `gate work` may read and write.

export interface AgentPaths {
  repository: Repository;
  mainCheckout: string;
  checkout: string;
  /** `--writable` */
  writable: string[];
  /** Programs and files that the command names, and the run's own folder. */
  needed: string[];
  /** Whether the sandbox can lay a throwaway layer over a folder. Otherwise the package stores start empty. */
  hasLayers?: boolean;
}

const TEMPORARY = ['/tmp', '/var/tmp'];

export const agentGitDirOf = (checkout: string) => join(workFolderOf(checkout), 'git');
export const agentGitFileOf = (checkout: string) => join(workFolderOf(checkout), 'gitfile');

export async function agentPolicy(paths: AgentPaths, env: Variables): Promise<AgentPolicy> {
  const { repository, mainCheckout, checkout, writable, needed } = paths;
  const state = AGENTS.map((agent) => agent.state()).flatMap(({ folders, jsonFiles = [] }) => [
    ...folders,
    ...jsonFiles,
  ]);
  const named = Object.values(env).filter((value) => TEMPORARY.some((folder) => value.startsWith(`${folder}/`)));
  const stores = packageStores(mainCheckout).filter((store) => !writable.some((path) => isInside(path, store)));
  return {
    layered: paths.hasLayers ? stores : [],
    writable: [checkout, agentGitDirOf(checkout), ...state, ...writable],
    readOnly: [repository.paths.commonDir, mainCheckout, PACKAGE_ROOT],
    throwaway: [
      ...[...TEMPORARY, tmpdir(), '/run', '/mnt/wsl', env.XDG_RUNTIME_DIR ?? '/run'],
      // Tools need their caches, and a poisoned one must not reach the gate's own runs.
      ...[userFolder('cache'), join(homedir(), '.npm'), join(homedir(), '.gradle')],
      ...(paths.hasLayers ? [] : stores),
      workFolderOf(checkout),
    ],
    readable: [
      ...[repository.paths.commonDir, ...objectFoldersOf(repository), mainCheckout, '/etc/resolv.conf'],
      ...[...toolchainPaths(env), ...DOWNLOADED_PROGRAMS.map((name) => join(homedir(), name)), ...named],
      ...[process.execPath, GATE_SCRIPT, ...needed].flatMap(installationsOf),
      ...[PACKAGE_ROOT, join(PACKAGE_ROOT, 'node_modules')],
    ],
    secrets: [...(await secretPaths(repository)), ...hostSockets()],
    standIns: [[agentGitFileOf(checkout), join(checkout, '.git')]],
  };
}

/** A program from npm needs the packages beside it. */
function installationsOf(path: string): string[] {
  return [path, /^.*?\/node_modules(?=\/)/.exec(realLocation(path))?.[0] ?? path];
}

/** Whoever may write above a key can move it out from under its cover, and whoever may write the repository owns it. */
export async function requireSafeToWrite(repository: Repository, paths: string[]): Promise<void> {
  const own = [repository.paths.commonDir, userFolder('state', 'gate'), userFolder('cache', 'gate'), PACKAGE_ROOT];
  const guarded = [...(await secretPaths(repository)), ...own].map(realLocation);
  for (const path of paths) {
    if (!existsSync(path))
      throw refusal('usage', `--writable names ${path}, which does not exist`, { hint: 'make it first.' });
    const reached = guarded.find((kept) => isInside(realLocation(path), kept) || isInside(kept, realLocation(path)));
    if (reached)
      throw refusal('usage', `--writable ${path} would let the agent change ${reached}`, {
        hint: 'name a narrower folder.',
      });
  }
}

/** What is missing can't be mounted, and a first login would be thrown away with the sandbox. */
export function makeStateOf(agent: Agent): void {
  const { folders, jsonFiles = [] } = agent.state();
  for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const file of jsonFiles.filter((path) => !existsSync(path))) writeFileSync(file, '{}\n', { mode: 0o600 });
}
