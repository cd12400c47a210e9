import { type SimpleGit, simpleGit } from 'simple-git';
import { messageOf } from '../../core/findings.js';
import { singleLine } from '../../core/text.js';
import { variablesWhere } from '../../system/environment.js';
import type { RequestScope } from '../../system/request.js';
import { precautionsIn, safePathIn } from '../agent-checkout.js';
import { gitFailed, gitIn, noHooksIn } from '../process.js';
import { PINNED_SETTINGS } from '../settings.js';

const PASSED_VARIABLES = ['GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM', 'GIT_EXEC_PATH'];

/** What git needs to reach a remote as the user's own `git fetch` would. */
const REMOTE_VARIABLES =
  /^GIT_(SSH|ASKPASS|SSL_|PROXY_|HTTP_|TERMINAL_PROMPT|CONFIG_(COUNT|KEY_|VALUE_|PARAMETERS))|^SSH_ASKPASS$/;

interface Write {
  /** What messages call it. */
  name: string;
  folder: string;
  settings?: string[];
  reachesRemote?: boolean;
}

/** Writes through simple-git, with none of the user's hooks. It gives nothing back, so no verdict can rest on it. */
export async function writeWithGit(
  request: RequestScope,
  { name, folder, settings = [], reachesRemote }: Write,
  write: (client: SimpleGit) => Promise<unknown>,
): Promise<void> {
  const started = Date.now();
  const config = [
    ...PINNED_SETTINGS,
    ...precautionsIn(folder),
    ...(await noHooksIn(gitIn(request, folder))),
    `safe.directory=${folder}`,
    ...settings,
  ];
  const forRemote = reachesRemote ? Object.keys(process.env).filter((key) => REMOTE_VARIABLES.test(key)) : [];
  let exit: number | null = 0;
  const client = simpleGit({
    baseDir: folder,
    config,
    allowConfig: config.map((setting) => setting.slice(0, setting.lastIndexOf('='))),
    allowEnvironment: [...PASSED_VARIABLES, ...forRemote],
    // Only a fetch is cut short: it can hang, and leaves no checkout half written.
    abort: reachesRemote ? request.signal : undefined,
    completion: { onExit: false },
    // By itself simple-git takes a silent failure, or a killed git, for success.
    errors: (error, { exitCode, stdErr }) => {
      exit = exitCode;
      if (exitCode === 0) return error;
      return new Error(
        Buffer.concat(stdErr).toString() || `it ended with ${exit === null ? 'a signal' : `exit ${exit}`}`,
      );
    },
  });
  const safePath = safePathIn(folder);
  if (safePath)
    client.env({
      ...variablesWhere((key) => ['HOME', 'XDG_CONFIG_HOME', ...PASSED_VARIABLES].includes(key)),
      ...safePath,
    });
  try {
    await write(client);
  } catch (cause) {
    throw gitFailed(name, singleLine(messageOf(cause)), { killed: exit === null, cause });
  } finally {
    request.listener.gitEnded({ args: [name], cwd: folder, exitCode: exit, durationMs: Date.now() - started });
  }
}
