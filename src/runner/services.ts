import { chmodSync, chownSync, copyFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { refusal } from '../core/findings.js';
import { parseJsonText } from '../core/input/document.js';
import { type Argv, argvOf } from '../core/policy/command.js';
import type { TestSettings } from '../core/runs/job.js';
import { quote } from '../core/text.js';
import type { Variables } from '../system/environment.js';
import { textIfPresent } from '../system/files.js';
import { assetPath } from '../system/package.js';
import type { Invocation, Outcome } from '../system/process.js';
import type { ServicesEnding, ServicesSettings } from './results/reporters/protocol.js';
import { NOBODY, type SandboxPolicy } from './sandbox/sandbox.js';

const READY_SECONDS = 60;

export const fillIn = (argv: Argv, tmp: string) => argv.map((word) => word.replaceAll('{tmp}', tmp)) as Argv;

interface Among {
  services: TestSettings['services'];
  /** The command's variables, before its reporter was turned on. */
  plain: Variables;
  /** What `{tmp}` stands for, and an empty folder for gate's own files. */
  folders: { tmp: string; own: string };
  isSandboxed: boolean;
}

/** Runs a command among its services. Throws if one of them did not start, or died. */
export async function runAmongServices(
  { services, plain, folders: { tmp, own }, isSandboxed }: Among,
  invocation: Invocation,
  policy: SandboxPolicy,
  launch: (invocation: Invocation, policy: SandboxPolicy) => Promise<Outcome>,
): Promise<Outcome> {
  const [script, settingsFile, endingFile] = [
    join(own, 'services.cjs'),
    join(own, 'settings.json'),
    join(own, 'ending.json'),
  ];
  // PostgreSQL, for one, will not run as root. A sandbox has one user, so there the tests change with it.
  const isRoot = process.getuid?.() === 0;
  const changesUser = isRoot && !isSandboxed;
  if (changesUser) {
    // That user must get through gate's own temporary folder, to this one and to the checkout.
    for (const folder of [dirname(tmp), tmp]) chownSync(folder, folder === tmp ? NOBODY : 0, NOBODY);
    chmodSync(dirname(tmp), 0o710);
  }
  const settings: ServicesSettings = {
    services: services.map(({ run, ready }) => ({ run: fillIn(argvOf(run), tmp), ready: fillIn(argvOf(ready), tmp) })),
    variables: Object.fromEntries(Object.entries(invocation.env).filter(([name, value]) => value !== plain[name])),
    endingFile,
    readySeconds: READY_SECONDS,
    user: changesUser ? { uid: NOBODY, gid: NOBODY } : undefined,
  };
  copyFileSync(assetPath('services.cjs'), script);
  writeFileSync(settingsFile, JSON.stringify(settings));
  const ended = await launch(
    { ...invocation, env: plain, argv: [process.execPath, script, settingsFile, ...invocation.argv] },
    {
      ...policy,
      writable: [...policy.writable, own],
      readable: [...policy.readable, dirname(dirname(process.execPath))],
      asNobody: isRoot,
    },
  );
  const ending = parseJsonText(textIfPresent(endingFile) ?? '').value as ServicesEnding | undefined;
  if (ending && ending.service === undefined) return ended;
  const { service = 0, cause = 'could not be started', output = ended.tail } = ending ?? {};
  throw refusal('service-failed', `the service ${quote(services[service]?.run)} ${cause}`, {
    excerpt: output.trim() || undefined,
  });
}
