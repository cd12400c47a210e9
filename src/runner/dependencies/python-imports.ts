import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ancestorsOf } from '../../core/plan/paths.js';

interface Redirection {
  checkout: string;
  /** The user's own checkouts, which an environment kept outside the repository may have installed. */
  originals: string[];
  plannedPaths: string[];
}

/**
 * Makes any Python import the tested checkout wherever it would import another copy of the project, and changes
 * nothing else: a root simply put on PYTHONPATH would make imports work that fail everywhere but here.
 * Gives the folder for PYTHONPATH, or undefined if the change touches no Python project.
 */
export function redirectPythonImports(workspace: string, { checkout, originals, plannedPaths }: Redirection) {
  const roots = pythonRoots(checkout, plannedPaths);
  if (roots.length === 0) return undefined;
  const folder = join(workspace, 'python');
  // A worktree may lie inside the main checkout.
  const values = [checkout, originals.toSorted((a, b) => b.length - a.length), roots];
  mkdirSync(folder);
  writeFileSync(
    join(folder, 'sitecustomize.py'),
    `CHECKOUT, ORIGINALS, ROOTS = ${JSON.stringify(values)}\n${AT_START}`,
  );
  return folder;
}

/** Where the Python projects that a change touches would be imported from. */
function pythonRoots(checkout: string, plannedPaths: string[]): string[] {
  const folders = new Set(['', ...plannedPaths.flatMap(ancestorsOf)].map((folder) => join(checkout, folder)));
  return [...folders].flatMap((folder) => {
    const has = (file: string) => existsSync(join(folder, file));
    if (!['pyproject.toml', 'setup.py', 'setup.cfg'].some(has) || (has('__init__.py') && folder !== checkout))
      return [];
    return has('src') && !has('src/__init__.py') ? [join(folder, 'src'), folder] : [folder];
  });
}

/** Python runs this once it has read its environment's .pth files. */
const AT_START = `
import os, sys
from importlib.util import find_spec

def is_inside(folder, path):
    return (path + os.sep).startswith(folder + os.sep)

def is_installed(path):
    return any(part in ("site-packages", "dist-packages") for part in path.split(os.sep))

def moved(path):
    is_pythons = is_installed(path) or is_inside(os.path.dirname(os.path.dirname(os.__file__)), path)
    for original in [] if is_pythons else ORIGINALS:
        if is_inside(original, path):
            return CHECKOUT + path[len(original):]
    return path

def names_in(folder):
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []

def follow_editable_installs():
    sys.path[:] = map(moved, sys.path)
    # Python has skipped the folders that the sandbox hides.
    for site in list(filter(is_installed, sys.path)):
        for file in (os.path.join(site, name) for name in names_in(site) if name.endswith(".pth")):
            if os.access(file, os.R_OK):
                with open(file, encoding="utf-8", errors="replace") as lines:
                    sys.path += [moved(line) for line in map(str.strip, lines) if moved(line) not in [line] + sys.path]
    for finder in [module for name, module in sys.modules.items() if name.startswith("__editable__")]:
        for name, path in getattr(finder, "MAPPING", {}).items():
            finder.MAPPING[name] = moved(path)
        for paths in getattr(finder, "NAMESPACES", {}).values():
            paths[:] = map(moved, paths)

def has_other_copy(name):
    spec = name.isidentifier() and not name.startswith("__") and find_spec(name)
    places = ([spec.origin] if spec.has_location else spec.submodule_search_locations or []) if spec else []
    return any(is_installed(place) or moved(place) != place for place in places)

def come_before_other_copies():
    first = next((index for index, path in enumerate(sys.path) if is_installed(path)), len(sys.path))
    sys.path[first:first] = [root for root in ROOTS if any(has_other_copy(os.path.splitext(name)[0]) for name in names_in(root))]

try:
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    follow_editable_installs()
    come_before_other_copies()
except Exception as error:
    # Python would only warn, and go on to test the wrong code.
    print("gate could not lead Python to the tested checkout:", repr(error), file=sys.stderr, flush=True)
    os._exit(126)

this = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    pass
finally:
    sys.modules.setdefault(__name__, this)
`;
