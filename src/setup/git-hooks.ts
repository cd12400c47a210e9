import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { ifPresent, textIfPresent } from '../system/files.js';
import type { FileEditor } from './file-editor.js';
import { FINDER, GATE_HOOKS, isShim, shimText, writeShim } from './shims.js';

/** Beside the hooks folder, so that an earlier hook keeps its own name and its relative paths. */
const earlierFolderOf = (folder: string) => `${folder}.before-gate`;

const isThere = (file: string) => ifPresent(() => lstatSync(file)) !== undefined;
const namesIn = (folder: string) => ifPresent(() => readdirSync(folder)) ?? [];

/** The hooks in a folder that git would run, and that are not the gate's. */
export function foreignHooksIn(folder: string): string[] {
  return namesIn(folder).filter((name) => {
    const stats = ifPresent(() => statSync(join(folder, name)));
    return /^[a-z-]+$/.test(name) && stats?.isFile() && stats.mode & 0o100 && !isShim(join(folder, name));
  });
}

export function installGitHooks(folder: string, editor: FileEditor): void {
  writeShim(editor, folder, FINDER);
  for (const name of GATE_HOOKS) {
    if (isThere(join(folder, name)) && !isShim(join(folder, name))) setAside(folder, name);
  }
  // Only now, since one hook may be a link to the other. A shim that someone has added lines to stays.
  for (const name of GATE_HOOKS) {
    const shim = textIfPresent(join(folder, name))?.includes(shimText(name))
      ? textIfPresent(join(folder, name))
      : undefined;
    editor.write(join(folder, name), shim ?? shimText(name), 0o755);
  }
}

function setAside(folder: string, name: string): void {
  const earlier = earlierFolderOf(folder);
  mkdirSync(earlier, { recursive: true });
  // Another tool has written over the gate's shim. Its hook is the one to run now, and the older one is kept too.
  if (isThere(join(earlier, name))) renameSync(join(earlier, name), join(earlier, `${name}.${Date.now()}`));
  renameSync(join(folder, name), join(earlier, name));
  // Hooks call helpers that lie beside them.
  for (const sibling of namesIn(folder)) {
    const isNeeded = !GATE_HOOKS.includes(sibling) && !sibling.endsWith('.sample') && !isThere(join(earlier, sibling));
    if (isNeeded) symlinkSync(linkTo(folder, sibling), join(earlier, sibling));
  }
}

const linkTo = (folder: string, name: string) => join('..', basename(folder), name);

export function uninstallGitHooks(folder: string, editor: FileEditor): void {
  const earlier = earlierFolderOf(folder);
  for (const name of GATE_HOOKS) {
    // The pre-commit framework moves the hook that it finds to NAME.legacy, and goes on calling it.
    const place =
      [name, `${name}.legacy`].map((candidate) => join(folder, candidate)).find(isShim) ?? join(folder, name);
    const added = isShim(place) ? textIfPresent(place)?.split(shimText(name))[1] : undefined;
    if (added?.trim()) editor.write(`${place}.added-lines`, added);
    if (isShim(place)) editor.remove(place);
    if (isThere(join(earlier, name)) && !isThere(place)) renameSync(join(earlier, name), place);
  }
  editor.remove(join(folder, FINDER));
  for (const name of namesIn(earlier)) {
    const file = join(earlier, name);
    if (lstatSync(file).isSymbolicLink() && readlinkSync(file) === linkTo(folder, name)) rmSync(file);
  }
  if (existsSync(earlier) && namesIn(earlier).length === 0) rmdirSync(earlier);
}
