import {
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { refusal } from '../../core/findings.js';
import { MIB } from '../../core/limits.js';
import { entriesBelow, isInside } from '../../system/files.js';
import { toRaw } from '../../system/fingerprint.js';
import { buildsMainCheckout, isCopyOfProject, standsInForChange } from './project-copy.js';

export interface CopiedFolder {
  /** From the repository's root. */
  folder: string;
  source: string;
  /** Where the tested checkout has it. */
  copy: string;
  /** Where what must differ from the source is written: the copy itself, or a layer over the source. */
  patch: string;
  mainCheckout: string;
  checkout: string;
}

/** Files in which installers write absolute paths: scripts, pnpm's shims, and Python's editable installs. */
const HOLDS_PATHS = /(^|\/)\.?bin\/[^/]+$|\.(pth|egg-link)$|(^|\/)_+editable[^/]*\.py$/;

/**
 * Makes a copied folder lead to the tested checkout wherever it led to the main one. Otherwise a workspace link
 * or an editable install would let the main checkout's code pass the test. Gives the paths that it needs outside.
 */
export function relink(copied: CopiedFolder): string[] {
  const outside = new Set<string>();
  for (const entry of entriesBelow(copied.source)) {
    const file = `${entry.parentPath}/${entry.name}`;
    const name = file.slice(copied.source.length + 1);
    if (entry.isSymbolicLink()) {
      const leadsTo = redirectLink(name, copied);
      // A venv's interpreter needs the installation around it.
      if (leadsTo) outside.add(/^bin\/python/.test(name) ? dirname(dirname(leadsTo)) : leadsTo);
    } else if (entry.isFile() && HOLDS_PATHS.test(name)) {
      rewritePaths(name, copied);
    } else if (name === 'pyvenv.cfg') {
      const home = /^home *= *(.+)$/m.exec(readFileSync(file, 'utf8'))?.[1]?.trim();
      if (home) outside.add(home);
    } else if (
      isCopyOfProject(file, copied.mainCheckout, `/${copied.folder}/${name}`) ||
      buildsMainCheckout(file, copied.mainCheckout)
    ) {
      throw standsInForChange(`${copied.folder}/${name}`);
    }
  }
  return [...outside];
}

/** Clears the place for what is to differ from the source. */
function placeIn(patch: string, name: string): string {
  mkdirSync(dirname(join(patch, name)), { recursive: true });
  rmSync(join(patch, name), { force: true });
  return join(patch, name);
}

function redirectLink(name: string, { source, copy, patch, mainCheckout, checkout }: CopiedFolder): string | undefined {
  const [original, link] = [join(source, name), join(copy, name)];
  const written = readlinkSync(original);
  const leadsTo = existsSync(original) ? realpathSync.native(original) : resolve(dirname(original), written);
  const [from, to] = isInside(source, leadsTo) ? [source, copy] : [mainCheckout, checkout];
  const isOwn = isInside(from, leadsTo);
  const wanted = isOwn ? relative(dirname(link), join(to, relative(from, leadsTo))) || '.' : leadsTo;
  if (wanted !== written) symlinkSync(wanted, placeIn(patch, name));
  return isOwn ? undefined : leadsTo;
}

function rewritePaths(name: string, { folder, source, copy, patch, mainCheckout, checkout }: CopiedFolder): void {
  const file = join(source, name);
  const { size, mode } = statSync(file);
  if (size > MIB) return;
  const text = readFileSync(file, 'latin1');
  if (file.endsWith('.pth') && text.includes('/build/__editable__.')) {
    throw refusal(
      'setup-failed',
      'a strict editable install leads to a build folder, which the tested checkout lacks',
      {
        path: join(folder, name),
        hint: 'install the project again with plain `pip install -e`.',
      },
    );
  }
  const rewritten = movePaths(movePaths(text, toRaw(source), toRaw(copy)), toRaw(mainCheckout), toRaw(checkout));
  if (rewritten !== text && !text.includes('\0'))
    writeFileSync(placeIn(patch, name), rewritten, { encoding: 'latin1', mode });
}

/** Replaces `from` where it is a whole path, or the start of one. */
export function movePaths(text: string, from: string, to: string): string {
  const pattern = new RegExp(`(?<![\\w./-])${from.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}(?=[/\\s:'"]|$)`, 'g');
  return text.replace(pattern, () => to);
}
