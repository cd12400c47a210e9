import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../../core/findings.js';
import type { Argv } from '../../core/policy/command.js';
import { singleLine } from '../../core/text.js';
import { commandEnvironment } from '../../system/environment.js';
import { findOnPath } from '../../system/files.js';
import { runProcess } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';
import { agentMountFlags } from './agent-mounts.js';
import { RELOCATED_VARIABLES } from './host-paths.js';
import { folderFlags, mountFlags, sandboxHome } from './mounts.js';
import { type AgentPolicy, NOBODY, type Sandbox } from './sandbox.js';
import { terminalFilter } from './terminal-filter.js';

const CONFINEMENT = ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];
const READ_ONLY_ROOT = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];

/** A shell can't take back a signal that it was started ignoring, and only GNU's `env` can. Node's children get them all. */
const WITH_SIGNALS = `for (const name of ['SIGINT', 'SIGQUIT']) process.on(name, () => {});
const { status, signal, error } = require('child_process').spawnSync(process.argv[1], process.argv.slice(2), { stdio: 'inherit' });
if (error) console.error(error.message);
process.exit(status ?? 128 + (require('os').constants.signals[signal] ?? -1));`;

export const bubblewrap: Sandbox = {
  name: 'bubblewrap',
  whyUnavailable,
  aroundAgent,
  withSignals: (argv) => [process.execPath, '-e', WITH_SIGNALS, '--', ...argv],
  aroundHelper: (argv, mounts) => [
    bubblewrapProgram(),
    ...CONFINEMENT,
    ...READ_ONLY_ROOT,
    ...mounts.flatMap(folderFlags),
    '--',
    ...argv,
  ],
  trial,
  async run(request, invocation, policy) {
    const kept = Object.entries(invocation.env).filter(([name]) => !RELOCATED_VARIABLES.includes(name));
    const env = { ...Object.fromEntries(kept), HOME: sandboxHome(), TMPDIR: '/tmp' };
    const flags = [
      ...CONFINEMENT,
      ...(policy.network ? ['--share-net'] : []),
      ...(policy.asNobody ? ['--unshare-user', '--uid', `${NOBODY}`, '--gid', `${NOBODY}`] : []),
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
      cwd: '/',
      env,
      wantsStatus: true,
    });
    if (outcome.timedOut || outcome.wasStopped || outcome.status.includes('"exit-code"')) return outcome;
    // Without that line the command never ran, and bubblewrap's own exit 1 must not read as a failing test.
    const cause = /^bwrap: execvp .*: (.*)$/m.exec(outcome.tail)?.[1];
    if (cause)
      return { ...outcome, startError: cause.startsWith('No such') ? 'it was not found in the sandbox' : cause };
    throw refusal(
      'sandbox-unavailable',
      `bubblewrap could not run the command: ${outcome.startError ?? singleLine(outcome.tail)}`,
      {
        hint: 'mend what it reports, or set "sandbox": "off" in the contract.',
      },
    );
  },
};

/** Bubblewrap would die of Ctrl-C and take the agent with it, so it ignores the signals that the agent gets back. */
const IGNORING_SIGNALS = 'trap "" INT QUIT; filter=$1; shift; exec "$@" 9<"$filter"';

function aroundAgent(argv: Argv, cwd: string, policy: AgentPolicy, scratch: string): Argv {
  const filter = join(scratch, 'seccomp');
  writeFileSync(filter, terminalFilter());
  const flags = [
    ...CONFINEMENT.filter((flag) => flag !== '--new-session'),
    // Without it root can't map itself into a sandbox of the agent's own.
    ...(process.getuid?.() === 0 ? ['--cap-add', 'CAP_SETFCAP'] : []),
    ...['--share-net', '--seccomp', '9', ...READ_ONLY_ROOT, ...agentMountFlags(policy), '--chdir', cwd],
  ];
  const inside = ['/bin/sh', '-c', 'exec "$@" 9<&-', 'sh', ...argv];
  return ['/bin/sh', '-c', IGNORING_SIGNALS, 'sh', filter, bubblewrapProgram(), ...flags, '--', ...inside];
}

function trial(): Argv {
  return [bubblewrapProgram(), ...CONFINEMENT, ...READ_ONLY_ROOT, '--', bubblewrapProgram(), '--version'];
}

/** By the user's own PATH. A command's PATH leads into the checkout, where a change could bring a `bwrap`. */
function bubblewrapProgram(): string {
  return findOnPath('bwrap') ?? '/usr/bin/bwrap';
}

async function whyUnavailable(request: RequestScope) {
  if (process.platform !== 'linux')
    return {
      cause: 'only Linux has one',
      hint: 'to keep them from your files, run gate in a Linux container or virtual machine.',
    };
  if (!findOnPath('bwrap')) return { cause: 'bubblewrap is not installed' };
  const { exitCode, tail, startError } = await runProcess(request, {
    argv: trial(),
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
