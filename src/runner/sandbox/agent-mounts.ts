import { existsSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent, isInside } from '../../system/files.js';
import type { Mount } from './mount-order.js';
import { byDepth, isVisible, realPaths, underBothNames } from './mount-order.js';
import { sandboxHome } from './mounts.js';
import type { AgentPolicy } from './sandbox.js';

const bound = (how: string, at: string): Mount => ({ at, flags: [how, at, at], showsHost: true });
const empty = (at: string): Mount => ({ at, flags: ['--tmpfs', at], showsHost: false });
/** Secrets are covered last. */
export function agentMountFlags(policy: AgentPolicy): string[] {
  const throwaway = realPaths(policy.throwaway);
  const layered = realPaths(policy.layered);
  const writable = realPaths(policy.writable);
  const secrets = realPaths(policy.secrets);
  const home = sandboxHome();
  const mounts = [
    ...[...throwaway, home].map(empty),
    ...entriesOfHome(home).filter(({ at }) => ![...throwaway, ...layered, ...writable, ...secrets].includes(at)),
    ...layered.map((at) => ({ at, flags: ['--overlay-src', at, '--tmp-overlay', at], showsHost: true })),
    ...writable.map((at) => bound('--bind', at)),
  ];
  // A mount point can't be renamed, so nothing that is guarded can be moved aside with a folder above it.
  const readOnly = realPaths(policy.readOnly);
  for (const guarded of [...readOnly, ...secrets]) {
    const isWithin = (path: string) => writable.some((folder) => folder !== path && isInside(folder, path));
    for (let above = dirname(guarded); isWithin(above); above = dirname(above))
      if (!readOnly.some((folder) => isInside(folder, above))) mounts.push(bound('--bind', above));
    if (isWithin(guarded) && readOnly.includes(guarded)) mounts.push(bound('--ro-bind', guarded));
  }
  for (const { path, real } of underBothNames(policy.readable.filter(existsSync))) {
    const revealsTooMuch = [...throwaway, home].some((folder) => isInside(real, folder));
    // Through a link, a secret would appear at a second place.
    const holdsSecret = path !== real && secrets.some((secret) => isInside(real, secret));
    const isSecret = secrets.some((secret) => isInside(secret, real));
    const viaLink = mounts.some(({ at, flags }) => flags[0] === '--symlink' && isInside(at, path));
    if (!isVisible(mounts, path) && !(revealsTooMuch || holdsSecret || isSecret || viaLink))
      mounts.push(bound('--ro-bind', path));
  }

  const outermost = secrets.filter((path) => !secrets.some((other) => other !== path && isInside(other, path)));
  const covers = outermost
    .filter((path) => isVisible(mounts, path))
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
