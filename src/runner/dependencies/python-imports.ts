import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ancestorsOf } from '../../core/plan/paths.js';
import { assetPath } from '../../system/package.js';

interface Redirection {
  checkout: string;
  /** Where the gate can look at its files. */
  files: string;
  /** The user's own checkouts, which an environment kept outside the repository may have installed. */
  originals: string[];
  editedPaths: string[];
}

/**
 * Makes any Python import the tested checkout wherever it would import another copy of the project, and changes
 * nothing else: a root simply put on PYTHONPATH would make imports work that fail everywhere but here.
 * Gives the folder for PYTHONPATH, or undefined if the change touches no Python project.
 */
export function redirectPythonImports(workspace: string, { checkout, files, originals, editedPaths }: Redirection) {
  const roots = pythonRoots(files, editedPaths).map((root) => join(checkout, relative(files, root)));
  if (roots.length === 0) return undefined;
  const folder = join(workspace, 'python');
  // A worktree may lie inside the main checkout.
  const values = [checkout, originals.toSorted((a, b) => b.length - a.length), roots];
  mkdirSync(folder);
  copyFileSync(assetPath('redirect_imports.py'), join(folder, 'sitecustomize.py'));
  writeFileSync(join(folder, 'places.json'), JSON.stringify(values));
  return folder;
}

/** Where the Python projects that a change touches would be imported from. */
function pythonRoots(checkout: string, editedPaths: string[]): string[] {
  const folders = new Set(['', ...editedPaths.flatMap(ancestorsOf)].map((folder) => join(checkout, folder)));
  return [...folders].flatMap((folder) => {
    const has = (file: string) => existsSync(join(folder, file));
    if (!['pyproject.toml', 'setup.py', 'setup.cfg'].some(has) || (has('__init__.py') && folder !== checkout))
      return [];
    return has('src') && !has('src/__init__.py') ? [join(folder, 'src'), folder] : [folder];
  });
}
