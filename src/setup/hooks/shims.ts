import { existsSync, readFileSync } from 'node:fs';
import { join, normalize, resolve } from 'node:path';
import { type Note, note, refusal } from '../../core/findings.js';
import { FileEditor } from '../../system/file-editor.js';
import { isInside, realLocation, textIfPresent } from '../../system/files.js';
import { PACKAGE_ROOT } from '../../system/package.js';

export const GATE_HOOKS = ['pre-commit', 'pre-push'];
export const FINDER = 'plangate.sh';

/** A line that gate has added to someone else's file. */
export const MARKED_LINE = /^.* # plangate\r?(\n|$)/gm;

export const isShim = (file: string) => textIfPresent(file)?.includes('\n# Written by plangate.') ?? false;

export const shimText = (name: string) => readFileSync(join(PACKAGE_ROOT, 'hooks', name), 'utf8');

export function writeShim(editor: FileEditor, folder: string, name: string): void {
  editor.write(join(folder, name), shimText(name), name === FINDER ? undefined : 0o755);
}

/** Husky's hooks folder is relative and ignored, so a new worktree lacks it and runs no hook at all. */
export const isHuskyPath = (hooksPath: string | undefined): hooksPath is string =>
  /^[^/~].*\/_\/?$/.test(hooksPath ?? '');

/** Up to version 8, husky points git at the committed scripts themselves. */
export const isOldHuskyPath = (hooksPath: string | undefined) => /^(\.\/)?\.husky\/?$/.test(hooksPath ?? '');

/** Git looks for a relative hooks folder in each worktree, and in a linked one `.git` is only a file. */
export function requireReachableHooksPath(hooksPath: string | undefined): void {
  if (hooksPath === '') {
    throw refusal('hooks-inactive', "core.hooksPath is empty, as in Gemini CLI's shells, so git runs no hook", {
      hint: 'run this in your own terminal. `git config --show-origin core.hooksPath` says where it is set.',
    });
  }
  if (normalize(hooksPath ?? '').split('/')[0] !== '.git') return;
  throw refusal('hooks-inactive', `core.hooksPath is ${hooksPath}, so git runs no hook in a linked worktree`, {
    hint: 'run `git config --unset core.hooksPath` (with --global if it is set there), or set it to an absolute path, then `gate install`.',
  });
}

/** Under a relative `core.hooksPath`, a new worktree has only the hooks that are committed. */
export function notesOnMissingHooks(checkout: string, worktree: string, hooksPath: string | undefined): Note[] {
  const hasShim = (top: string) => isShim(resolve(top, hooksPath ?? '', 'pre-commit'));
  if (!hooksPath || !hasShim(checkout) || hasShim(worktree)) return [];
  const message = `the new worktree lacks the hooks in ${hooksPath}, so commits there go unchecked`;
  return [note('manual-step', message, { path: worktree, hint: '`gate doctor` says how to mend that.' })];
}

/** Gives a worktree the gate's hooks. The project's other husky lines start to run there after `npm install`. */
export function armWorktree(worktree: string, hooksPath: string | undefined, editor = new FileEditor(worktree)): void {
  if (isOldHuskyPath(hooksPath)) standInForOldHusky(worktree, editor);
  if (!isHuskyPath(hooksPath)) return;
  const folder = resolve(worktree, hooksPath);
  const isHuskys = existsSync(join(folder, 'pre-commit')) && !isShim(join(folder, 'pre-commit'));
  if (isHuskys || !isInside(worktree, realLocation(folder))) return;
  editor.write(join(folder, '.gitignore'), '*');
  for (const name of [FINDER, ...GATE_HOOKS, 'post-checkout']) writeShim(editor, folder, name);
}

/** Its scripts start by loading an ignored file, and without that file no commit can be made. */
function standInForOldHusky(worktree: string, editor: FileEditor): void {
  const folder = join(worktree, '.husky/_');
  if (existsSync(join(folder, 'husky.sh')) || !isInside(worktree, realLocation(folder))) return;
  editor.write(join(folder, '.gitignore'), '*');
  editor.write(join(folder, 'husky.sh'), '# Written by plangate, until `husky install` runs here.\nset -e\n');
}
