import { refusal } from '../../core/findings.js';
import { singleLine } from '../../core/text.js';
import { commandEnvironment } from '../../system/environment.js';
import { findOnPath } from '../../system/files.js';
import { runProcess } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';
import { RELOCATED_VARIABLES } from './host-paths.js';
import { mountFlags, sandboxHome } from './mounts.js';
import type { Sandbox } from './sandbox.js';

const CONFINEMENT = ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];
const READ_ONLY_ROOT = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];

export const bubblewrap: Sandbox = {
  name: 'bubblewrap',
  whyUnavailable,
  async run(request, invocation, policy) {
    const kept = Object.entries(invocation.env).filter(([name]) => !RELOCATED_VARIABLES.includes(name));
    const env = { ...Object.fromEntries(kept), HOME: sandboxHome(), TMPDIR: '/tmp' };
    const flags = [
      ...CONFINEMENT,
      ...(policy.network ? ['--share-net'] : []),
      ...READ_ONLY_ROOT,
      ...mountFlags(policy),
    ];
    const outcome = await runProcess(request, {
      ...invocation,
      argv: [
        bubblewrapProgram(),
        ...flags,
        '--chdir',
        invocation.cwd,
        '--json-status-fd',
        '3',
        '--',
        ...invocation.argv,
      ],
      env,
      wantsStatus: true,
    });
    if (outcome.timedOut || outcome.status.includes('"exit-code"')) return outcome;
    // Without that line the command never ran, and bubblewrap's own exit 1 must not read as a failing test.
    const cause = /^bwrap: execvp .*: (.*)$/m.exec(outcome.tail)?.[1];
    if (cause)
      return { ...outcome, startError: cause.startsWith('No such') ? 'it was not found in the sandbox' : cause };
    throw refusal('sandbox-unavailable', `bubblewrap could not run the command: ${singleLine(outcome.tail)}`, {
      hint: 'mend what it reports, or set "sandbox": "off" in the contract.',
    });
  },
};

/** By the user's own PATH. A command's PATH leads into the checkout, where a change could bring a `bwrap`. */
function bubblewrapProgram(): string {
  return findOnPath('bwrap') ?? '/usr/bin/bwrap';
}

async function whyUnavailable(request: RequestScope) {
  const program = findOnPath('bwrap');
  if (!program) return { cause: 'bubblewrap is not installed' };
  const { exitCode, tail, startError } = await runProcess(request, {
    argv: [program, ...CONFINEMENT, ...READ_ONLY_ROOT, '--', program, '--version'],
    cwd: '/',
    env: commandEnvironment([], { network: false }),
    timeoutSeconds: 60,
  });
  if (exitCode === 0) return undefined;
  return {
    cause: `bubblewrap is installed but blocked (${startError ?? (singleLine(tail) || `exit ${exitCode}`)})`,
    hint: 'allow it user namespaces. On Ubuntu 24.04, give bwrap an AppArmor profile, or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.',
  };
}
