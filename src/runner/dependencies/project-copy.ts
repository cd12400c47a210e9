import { lstatSync, readFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Refusal, refusal } from '../../core/findings.js';
import { entriesBelow, isInside } from '../../system/files.js';

const LOCAL_FOLDER = String.raw`file:(?!\.\.)[^"]*(?<!\.tgz|\.gz)"`;

/** What pip, npm, pnpm and yarn leave when they copy a folder of the project instead of linking it. */
export function isCopyOfProject(onHost: string, project: string, file = onHost): boolean {
  const text = () => (lstatSync(onHost).isFile() ? readFileSync(onHost, 'utf8') : '');
  if (file.endsWith('.dist-info/direct_url.json')) {
    const isFromProject = ['"', '/'].some((end) => text().includes(`"${pathToFileURL(project).href}${end}`));
    return isFromProject && text().includes('"dir_info"') && !/"editable": *true/.test(text());
  }
  if (file.endsWith('node_modules/.package-lock.json')) return new RegExp(`"resolved": "${LOCAL_FOLDER}`).test(text());
  if (file.endsWith('node_modules/.yarn-integrity')) return new RegExp(`@${LOCAL_FOLDER}`).test(text());
  return /\/\.pnpm\/([^/]*@)?file\+(?!\.\.)[^/]*$/.test(file) && !/\.t?gz/.test(basename(file));
}

/** Its generated files name the source folder in too many places to redirect. */
export function buildsMainCheckout(file: string, mainCheckout: string): boolean {
  return (
    file.endsWith('/CMakeCache.txt') &&
    readFileSync(file, 'utf8').includes(`CMAKE_HOME_DIRECTORY:INTERNAL=${mainCheckout}`)
  );
}

export function standsInForChange(path: string): Refusal {
  return refusal(
    'setup-failed',
    "a dependency folder holds the project's own code, which would be tested in place of the change",
    {
      path,
      hint: 'install the project as editable (`pip install -e`) or as a workspace link, and do not link its build folder.',
    },
  );
}

/** After setup or an install has written `folder`. `place` is where that folder lies in the checkout. */
export function requireNoCopyOfProject(
  folder: string,
  checkout: string,
  isTracked: (file: string) => boolean,
  place = '',
): void {
  for (const { parentPath, name } of entriesBelow(folder)) {
    const file = join(parentPath, name);
    const shown = isInside(checkout, file) ? relative(checkout, file) : join(place, file.slice(folder.length + 1));
    if (isCopyOfProject(file, checkout, shown) && !isTracked(file)) throw standsInForChange(shown);
  }
}
