import { existsSync } from 'node:fs';
import { delimiter, isAbsolute } from 'node:path';
import { redirectPythonImports } from '../runner/dependencies/python-imports.js';
import { movePaths } from '../runner/dependencies/relink.js';
import type { Variables } from '../system/environment.js';
import { isInside } from '../system/files.js';

const PATH_VARIABLES = ['PATH', 'VIRTUAL_ENV', 'PYTHONPATH', 'NODE_PATH'];

/**
 * What leads to the main checkout, such as an activated venv, must lead to the agent's, or its tests would run on the
 * user's code. `folder` is for helpers.
 */
export function redirectedVariables(
  env: Variables,
  { mainCheckout, checkout, folder }: { mainCheckout: string; checkout: string; folder: string },
): Variables {
  const moved = (path: string) => [movePaths(path, mainCheckout, checkout)].find(existsSync) ?? path;
  const redirected: Variables = Object.fromEntries(
    PATH_VARIABLES.flatMap((name) =>
      env[name] ? [[name, env[name].split(delimiter).map(moved).join(delimiter)]] : [],
    ),
  );
  // An environment that is kept elsewhere can't be copied, and may have the main checkout installed.
  const isOutside = [env.VIRTUAL_ENV, env.CONDA_PREFIX].some(
    (path) => path && isAbsolute(path) && !isInside(mainCheckout, path),
  );
  const python =
    isOutside &&
    redirectPythonImports(folder, { checkout, files: checkout, originals: [mainCheckout], editedPaths: [] });
  return python
    ? { ...redirected, PYTHONPATH: [python, redirected.PYTHONPATH].filter(Boolean).join(delimiter) }
    : redirected;
}
