import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { isInside, realLocation } from '../../system/files.js';
import type { SandboxPolicy } from './sandbox.js';

/** Programs of every kind keep their secrets in these, so none is shown whole. */
const SHARED_IN_HOME = ['.local/share', '.config', '.cache', '.cargo'];

interface Mount {
  at: string;
  flags: string[];
  /** Whether the host's own files are what appears there. */
  showsHost?: boolean;
}

export function sandboxHome(): string {
  const home = realLocation(homedir());
  return home === '/' || home === '/tmp' || !existsSync(home) ? '/tmp/home' : home;
}

/** Deeper mounts come later, so the most specific one decides. */
export function mountFlags(policy: SandboxPolicy): string[] {
  const existing = (paths: string[]) => [...new Set(paths.filter(existsSync).map((path) => realpathSync(path)))];
  const home = sandboxHome();
  const secluded = existing(policy.hiddenFolders).filter((folder) => folder !== '/');
  const emptied = secluded.filter((folder) => folder !== '/tmp' && folder !== home);
  const mounts: Mount[] = [
    ...emptied.map((at) => ({ at, flags: ['--tmpfs', at] })),
    { at: '/tmp', flags: ['--bind', policy.tmp, '/tmp'] },
    { at: home, flags: ['--bind', policy.home, home] },
    ...policy.writable.map((at) => ({ at, flags: ['--bind', at, at] })),
  ];
  const deepestOver = (path: string) => byDepth(mounts).findLast(({ at }) => isInside(at, path));
  const isVisible = (path: string) => deepestOver(path)?.showsHost ?? deepestOver(path) === undefined;
  const show = (source: string, at = source) => mounts.push({ at, flags: ['--ro-bind', source, at], showsHost: true });

  for (const path of policy.readOnly) show(path);
  const shownInHome = policy.homeContents.filter(([source]) => existsSync(source));
  for (const [source, place] of shownInHome) show(source, join(home, place));

  const wanted = policy.readable.filter(
    (path) => existsSync(path) && !policy.writable.some((at) => isInside(at, path)),
  );
  for (const path of wanted.flatMap((named) => [realpathSync(named), named]).sort((a, b) => a.length - b.length)) {
    const revealsTooMuch = [...secluded, ...SHARED_IN_HOME.map((name) => join(home, name))].some((folder) =>
      isInside(realpathSync(path), folder),
    );
    if (!isVisible(path) && !revealsTooMuch) show(path);
  }

  for (const file of existing(policy.hiddenFiles)) {
    const aliases = shownInHome.flatMap(([source, place]) =>
      isInside(realpathSync(source), file) ? [join(home, place, relative(realpathSync(source), file))] : [],
    );
    for (const at of new Set([file, ...aliases])) {
      if (isVisible(at) && !statSync(file).isDirectory()) mounts.push({ at, flags: ['--ro-bind', '/dev/null', at] });
    }
  }
  return [...byDepth(mounts).flatMap(({ flags }) => flags), ...emptied.flatMap((folder) => ['--remount-ro', folder])];
}

const byDepth = (mounts: Mount[]) => mounts.toSorted((a, b) => a.at.length - b.at.length);
