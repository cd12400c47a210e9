import { existsSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent, isInside } from '../../system/files.js';
import { sandboxHome } from './mounts.js';
import type { AgentPolicy } from './sandbox.js';

interface Mount {
  at: string;
  flags: string[];
  /** Whether the host's own files are what appears there. */
  showsHost: boolean;
}

const real = (paths: string[]) => [...new Set(paths.filter(existsSync).map((path) => realpathSync(path)))];
const bound = (how: string, at: string): Mount => ({ at, flags: [how, at, at], showsHost: true });
const empty = (at: string): Mount => ({ at, flags: ['--tmpfs', at], showsHost: false });
const byDepth = (mounts: Mount[]) => mounts.toSorted((a, b) => a.at.length - b.at.length);

/** Deeper mounts come later, so the most specific one decides. Secrets are covered last. */
export function agentMountFlags(policy: AgentPolicy): string[] {
  const [throwaway, writable, secrets] = [real(policy.throwaway), real(policy.writable), real(policy.secrets)];
  const home = sandboxHome();
  const mounts = [
    ...[...throwaway, home].map(empty),
    ...entriesOfHome(home).filter(({ at }) => ![...throwaway, ...writable, ...secrets].includes(at)),
    ...writable.map((at) => bound('--bind', at)),
  ];
  // A mount point can't be renamed, so nothing that is guarded can be moved aside with a folder above it.
  const readOnly = real(policy.readOnly);
  for (const guarded of [...readOnly, ...secrets]) {
    const isWithin = (path: string) => writable.some((folder) => folder !== path && isInside(folder, path));
    for (let above = dirname(guarded); isWithin(above); above = dirname(above))
      if (!readOnly.some((folder) => isInside(folder, above))) mounts.push(bound('--bind', above));
    if (isWithin(guarded) && readOnly.includes(guarded)) mounts.push(bound('--ro-bind', guarded));
  }
  const isVisible = (path: string) => byDepth(mounts).findLast(({ at }) => isInside(at, path))?.showsHost ?? true;

  const named = policy.readable.filter(existsSync).flatMap((path) => [realpathSync(path), path]);
  for (const path of named.sort((a, b) => a.length - b.length)) {
    const revealsTooMuch = [...throwaway, home].some((folder) => isInside(realpathSync(path), folder));
    // Through a link, a secret would appear at a second place.
    const holdsSecret = path !== realpathSync(path) && secrets.some((secret) => isInside(realpathSync(path), secret));
    const isSecret = secrets.some((secret) => isInside(secret, realpathSync(path)));
    const viaLink = mounts.some(({ at, flags }) => flags[0] === '--symlink' && isInside(at, path));
    if (!isVisible(path) && !(revealsTooMuch || holdsSecret || isSecret || viaLink))
      mounts.push(bound('--ro-bind', path));
  }

  const outermost = secrets.filter((path) => !secrets.some((other) => other !== path && isInside(other, path)));
  const covers = outermost
    .filter(isVisible)
    .flatMap((at) => (statSync(at).isDirectory() ? ['--tmpfs', at] : ['--ro-bind', '/dev/null', at]));
  const standIns = policy.standIns.flatMap(([source, place]) => ['--ro-bind', source, place]);
  return [...byDepth(mounts).flatMap(({ flags }) => flags), ...standIns, ...covers];
}

/** Each by itself, so that an agent can put the lock and the draft of its settings beside them. */
function entriesOfHome(home: string): Mount[] {
  return (ifPresent(() => readdirSync(home, { withFileTypes: true })) ?? []).flatMap((entry) => {
    const at = join(home, entry.name);
    if (entry.isSymbolicLink()) return { at, flags: ['--symlink', readlinkSync(at), at], showsHost: false };
    return entry.isDirectory() || (entry.isFile() && entry.name.startsWith('.')) ? bound('--ro-bind-try', at) : [];
  });
}
