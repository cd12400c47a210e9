// The target's dependencies, where the user's own are missing or out of date.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Note, note, refusal } from '../core/findings.js';
import type { Install } from '../core/generated/types.js';
import { coveredPaths } from '../core/policy/globs.js';
import type { TestJob } from '../core/runs/job.js';
import { whyUnfinished } from '../core/runs/run.js';
import { quote } from '../core/text.js';
import { trackedFiles } from '../git/read/tracked-files.js';
import { claimFolder } from '../system/cached-folders.js';
import { findOnPath, isInside, realLocation, textIfPresent } from '../system/files.js';
import { removeTree } from '../system/temp-folders.js';
import type { CheckoutOptions } from './checkout/checkout.js';
import { copiedCheckouts } from './checkout/copied-checkouts.js';
import { findMisfit, holdsPackages } from './dependencies/fit.js';
import { type Installed, type LinkedPaths, pathsToLink } from './dependencies/link.js';
import { runCommand } from './run-command.js';
import type { Sandbox } from './sandbox/sandbox.js';

/** These tools keep packages in the home, so there is no folder to link. */
const KEPT_IN_HOME = /(^|\/)(go\.mod|Cargo\.toml|pom\.xml)$/;
/** Nothing reads these once the install is done. */
const DOWNLOADS = [
  '.npm',
  '.pnpm-store',
  '.cache/pip',
  '.cache/uv',
  '.cache/pypoetry',
  '.cache/yarn',
  '.cache/go-build',
];

export interface Dependencies {
  linked: LinkedPaths;
  notes: Note[];
  release?(): Promise<void>;
}

/** The linked folders if they fit the lockfile. If not, the contract's `install` runs in their place. */
export async function chooseDependencies(
  options: CheckoutOptions,
  job: TestJob,
  sandbox: Sandbox | null,
  workspace: string,
): Promise<Dependencies> {
  const { repository, settings, mainCheckout, linked, baseCommit } = options;
  const { install, link, setup, cwd = '' } = settings;
  // An install answers for a change's own manifests.
  const misfit = await findMisfit(repository, install ? { ...job, edits: [] } : job, mainCheckout, linked);
  if (!install) {
    const message = `the linked dependencies do not fit the tested tree, as for ${quote(misfit?.name)}`;
    return { linked, notes: misfit ? [note('link-stale', message, { path: misfit.path })] : [] };
  }
  const isNear = (folder: string) => isInside(dirname(folder), cwd || '.') || dirname(folder) === cwd;
  if (!misfit && (link.length > 0 ? linked.folders.some(isNear) : setup.length > 0)) return { linked, notes: [] };
  const isManifest = coveredPaths(install.files);
  const manifests = (await trackedFiles(repository, baseCommit)).filter(({ path }) => isManifest(path));
  if (!manifests.some(({ path }) => link.length > 0 || KEPT_IN_HOME.test(path))) return { linked, notes: [] };

  if (misfit)
    repository.request.listener.progress(`Your ${quote(misfit.name)} does not fit ${misfit.path} on the target`);
  const programs = ['node', 'python3'].map((name) => realLocation(findOnPath(name) ?? '/'));
  const key = JSON.stringify([mainCheckout, install, link, cwd, manifests, sandbox?.name, programs]);
  const entry = process.env.CI ? undefined : await claimFolder(['install', key]);
  const folder = entry?.path ?? join(workspace, 'target-install');
  const record = join(folder, 'installed.json');
  const earlier = textIfPresent(record);
  try {
    const installed: Installed = earlier
      ? JSON.parse(earlier)
      : { key, ...(await installInto(folder, options, install, sandbox)) };
    if (!earlier) writeFileSync(record, JSON.stringify(installed));
    const isOwn = (path: string) =>
      !holdsPackages(mainCheckout, path) && ![...installed.folders, ...installed.files].includes(path);
    const folders = [...installed.folders, ...linked.folders.filter(isOwn)];
    const release = async () => entry?.releaseIfIntact(!earlier);
    return {
      linked: { folders, files: [...installed.files, ...linked.files.filter(isOwn)], installed },
      notes: [],
      release,
    };
  } catch (error) {
    removeTree(record);
    await entry?.release(true);
    throw error;
  }
}

/** The target's code is checked out there. Only what `link` names and the home are ever taken from it. */
async function installInto(
  folder: string,
  given: CheckoutOptions,
  { files, run: commands }: Install,
  sandbox: Sandbox | null,
) {
  const options = { ...given, editedPaths: [], linked: { folders: [], files: [] } };
  const { request } = options.repository;
  const remedies = [
    `Mend what it reports${options.settings.link.length > 0 ? ', or install the dependencies in your checkout' : ''}.`,
    ...(given.editedPaths.some(coveredPaths(files))
      ? ['If this is that mend, a person must merge it without gate.']
      : []),
  ];
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) removeTree(join(folder, name));
  const source = await copiedCheckouts(options, folder);
  return source.withBase(async (checkout) => {
    for (const command of commands) {
      request.listener.progress(`Installing the target's dependencies: ${command}`);
      const { outcome, exitCode, tail } = await runCommand(
        { role: 'install', command, edits: [], selection: null, attempt: 1 },
        { ...options, role: 'install', checkout, usesInstall: true },
        { sandbox, signal: request.signal, listen() {} },
      );
      await request.stopIfCancelled();
      const fault = whyUnfinished(outcome) ?? (exitCode === 0 ? undefined : `exit ${exitCode}`);
      if (fault === undefined) continue;
      throw refusal('setup-failed', `on the target, the install ${quote(command)} failed: ${fault}`, {
        excerpt: tail || undefined,
        hint:
          outcome.ending === 'not-started'
            ? 'install that package manager.'
            : `the change is not to blame. ${remedies.join(' ')}`,
      });
    }
    const home = `${checkout.home}`;
    // Without a sandbox these may be links to the user's own.
    for (const name of sandbox ? DOWNLOADS : [])
      if (isInside(realLocation(home), realLocation(join(home, name)))) removeTree(join(home, name));
    const paths = await pathsToLink({ request, globs: options.settings.link, mainCheckout: checkout.path });
    return { ...paths, checkout: checkout.path, home };
  });
}
