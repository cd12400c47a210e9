import { existsSync, lstatSync, realpathSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { ancestorsOf } from '../../core/plan/paths.js';
import { ifPresent, isInside, realLocation } from '../../system/files.js';
import type { Mount } from './mount-order.js';
import { byDepth, isVisible, realPaths, underBothNames } from './mount-order.js';
import type { Layers, MountedFolder, SandboxPolicy } from './sandbox.js';

/** Programs of every kind keep their secrets in these, so none is shown whole. */
const SHARED_IN_HOME = ['.local/share', '.config', '.cache', '.cargo'];

export function sandboxHome(): string {
  const home = realLocation(homedir());
  return home === '/' || home === '/tmp' || !existsSync(home) ? '/tmp/home' : home;
}

export function mountFlags(policy: SandboxPolicy): string[] {
  const home = sandboxHome();
  const secluded = realPaths(policy.hiddenFolders).filter((folder) => folder !== '/');
  const emptied = secluded.filter((folder) => folder !== '/tmp' && folder !== home);
  const mounts: Mount[] = [
    ...emptied.map((at) => ({ at, flags: ['--tmpfs', at] })),
    { at: '/tmp', flags: ['--bind', policy.tmp, '/tmp'] },
    ...[{ at: home, source: policy.home }, ...policy.mounts].map((place) => ({
      at: place.at,
      flags: folderFlags(place),
    })),
    ...policy.writable.map((at) => ({ at, flags: ['--bind', at, at] })),
  ];
  const show = (source: string, at = source) => mounts.push({ at, flags: ['--ro-bind', source, at], showsHost: true });

  const shownInHome = policy.homeContents.filter(([source]) => existsSync(source));
  for (const [source, place] of shownInHome) show(source, join(home, place));

  const hiddenFiles = realPaths(policy.hiddenFiles);
  const own = [...policy.writable, ...policy.mounts.map(({ at }) => at)];
  const wanted = policy.readable.filter((path) => existsSync(path) && !own.some((at) => isInside(at, path)));
  for (const { path, real } of underBothNames(wanted)) {
    const revealsTooMuch = [...secluded, ...SHARED_IN_HOME.map((name) => join(home, name))].some((folder) =>
      isInside(real, folder),
    );
    // Through a link, a hidden file would appear at a second place.
    const isDetour = path !== real && hiddenFiles.some((file) => isInside(real, file));
    if (!isVisible(mounts, path) && !revealsTooMuch && !isDetour) show(path);
  }

  for (const file of hiddenFiles) {
    const aliases = shownInHome.flatMap(([source, place]) =>
      isInside(realpathSync(source), file) ? [join(home, place, relative(realpathSync(source), file))] : [],
    );
    for (const at of new Set([file, ...aliases])) {
      if (isVisible(mounts, at) && !statSync(file).isDirectory())
        mounts.push({ at, flags: ['--ro-bind', '/dev/null', at] });
    }
  }
  for (const { at } of mounts)
    if (at !== home && isInside(home, at)) removeLinksOnTheWay(policy.home, relative(home, at));
  // A write to one of the user's folders must fail aloud, and not just vanish.
  const readOnly = emptied.filter((folder) => folder !== '/var/tmp');
  return [...byDepth(mounts).flatMap(({ flags }) => flags), ...readOnly.flatMap((folder) => ['--remount-ro', folder])];
}

export function folderFlags({ at, source, readOnly }: MountedFolder): string[] {
  if (typeof source === 'string') return [readOnly ? '--ro-bind' : '--bind', source, at];
  const { lower, upper } = source;
  const how = upper ? ['--overlay', upper.folder, upper.work] : ['--ro-overlay'];
  return [...lower.flatMap((folder) => ['--overlay-src', folder]), ...how, at];
}

/** An earlier command may have written the home. Before 0.12, bubblewrap would follow its links out of the sandbox. */
function removeLinksOnTheWay(home: string | Layers, place: string): void {
  const folders = typeof home === 'string' ? [home] : [...home.lower, ...(home.upper ? [home.upper.folder] : [])];
  for (const path of folders.flatMap((folder) => [...ancestorsOf(place), place].map((part) => join(folder, part)))) {
    if (ifPresent(() => lstatSync(path))?.isSymbolicLink()) rmSync(path);
  }
}
