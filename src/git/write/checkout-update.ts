import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, note, refusal, withNotes } from '../../core/findings.js';
import type { PathChange } from '../../core/generated/types.js';
import { idOf, isSubmodule, stateOf } from '../../core/objects/file-state.js';
import { FileEditor } from '../../system/file-editor.js';
import { ifPresent, removeWithEmptyParents } from '../../system/files.js';
import { isRunning, processScope, startTimeOf } from '../../system/liveness.js';
import type { GitLocation } from '../process.js';
import { fieldsOf, git, gitIn, gitOrNo, gitPath, noHooksIn, startGit } from '../process.js';
import { readStatus, uncommittedFiles } from '../read/status.js';
import { RAW_DIFF } from '../read/tree-diff.js';
import type { Repository } from '../repository.js';

// Git writes a checkout's files one by one. Ctrl-C, a full disk or a kill can stop it half-way, so a journal says
// what was under way, and what the gate wrote is taken back: at once, or by the next command.

export interface Update {
  checkout: string;
  from: string;
  to: string;
}

interface Journal extends Update {
  /** Paths that held someone's unsaved work before the update began. */
  unsaved: string[];
}

const JOURNAL = /^updating-(\w+)-(\d+)-(\d*)-\w+\.json$/;
/** Git takes the index's lock as it starts. */
const LOCK_WINDOW_MS = 5000;
/** A full disk cuts a file at the end of a block. */
const BLOCK_BYTES = 512;

const folderOf = ({ paths }: Repository) => join(paths.commonDir, 'gate');

export async function wholeOrNotAtAll(
  repository: Repository,
  update: Update,
  write: () => Promise<void>,
): Promise<void> {
  const { request } = repository;
  const lock = `${await gitPath(gitIn(request, update.checkout), 'index')}.lock`;
  if (existsSync(lock)) {
    throw refusal('checkout-busy', `another git is at work in ${update.checkout}`, {
      hint: `let it finish. If none is running, delete ${lock}.`,
    });
  }
  const unsaved = uncommittedFiles(await readStatus(gitIn(request, update.checkout))).map(({ path }) => path);
  for (const { path, before } of await changesOf(repository, update))
    if (before === null && ifPresent(() => lstatSync(join(update.checkout, path)))?.isDirectory() === false)
      unsaved.push(path);
  const owner = [processScope(), process.pid, startTimeOf(process.pid) ?? '', update.to.slice(0, 12)].join('-');
  const file = join(folderOf(repository), `updating-${owner}.json`);
  new FileEditor(update.checkout).write(file, JSON.stringify({ ...update, unsaved } satisfies Journal));
  try {
    await write();
    rmSync(file);
  } catch (error) {
    await request.undoDespiteCancel(() => undo(repository, file)).catch(() => {});
    // The update may have ended before git did.
    if (!existsSync(file) && (await headOf(repository, update.checkout)) === update.to) return;
    if (!/No space left|quota exceeded|unable to write|failed to write|File too large/i.test(messageOf(error))) {
      const hint = 'the next gate command that moves a branch puts it back as it was, as `gate merge` does.';
      const notes = existsSync(file) ? [note('manual-step', `${update.checkout} is half updated`, { hint })] : [];
      return withNotes(notes, () => Promise.reject(error));
    }
    const state = existsSync(file) ? 'The next gate command puts it back as it was.' : 'It is as it was.';
    throw refusal('io-failed', `${update.checkout} could not be written, as on a full disk. ${state}`, {
      detail: messageOf(error),
      cause: error,
    });
  }
}

/** After a gate that was killed, or that had no room to undo its work. */
export async function undoInterruptedUpdates(repository: Repository): Promise<void> {
  for (const name of ifPresent(() => readdirSync(folderOf(repository))) ?? []) {
    const [, scope, pid, startTime] = JOURNAL.exec(name) ?? [];
    if (!pid || (scope === processScope() && isRunning(Number(pid), startTime))) continue;
    // What can't be undone now is tried again next time, and must not hold up work in another checkout.
    await undo(repository, join(folderOf(repository), name)).catch((error) =>
      repository.request.listener.failed(error),
    );
  }
}

const headOf = ({ request }: Repository, checkout: string) => git(gitIn(request, checkout), ['rev-parse', 'HEAD']);

/** Not through the long-lived reader, which Ctrl-C has ended too. */
async function changesOf({ request }: Repository, { checkout, from, to }: Update): Promise<PathChange[]> {
  const fields = fieldsOf(
    await git(gitIn(request, checkout), [...RAW_DIFF.filter((flag) => flag !== '--stdin'), from, to]),
  );
  return fields.flatMap((field, index) => {
    const [oldMode, newMode, oldId, newId] = field.slice(1).split(' ');
    return index % 2
      ? []
      : { path: fields[index + 1] ?? '', before: stateOf(oldMode, oldId), after: stateOf(newMode, newId) };
  });
}

async function undo(repository: Repository, file: string): Promise<void> {
  const journal: Journal = JSON.parse(readFileSync(file, 'utf8'));
  const location = gitIn(repository.request, journal.checkout);
  if (existsSync(journal.checkout)) {
    await removeLocks(location, statSync(file).mtimeMs);
    if ((await headOf(repository, journal.checkout)) === journal.from)
      await takeBack(location, await changesOf(repository, journal), journal);
  }
  rmSync(file, { force: true });
}

/** A path is left alone if anyone has staged something else there, before the update or since. */
async function takeBack(location: GitLocation, all: PathChange[], { checkout, unsaved }: Journal): Promise<void> {
  const entries = fieldsOf(await git(location, ['ls-files', '--stage', '-t', '-z'])).map(
    (entry) => /^(.) (\d+ \w+) \d\t(.*)$/s.exec(entry) ?? [],
  );
  const index = new Map(entries.map(([, tag, state, path]) => [path, { state, isSparse: tag === 'S' }]));
  const stagedAt = (path: string) => index.get(path)?.state ?? null;
  const notOurs = new Set(unsaved);
  const wasIndexWritten = all.every(({ path, after }) => notOurs.has(path) || stagedAt(path) === after);
  const changes = all.filter(
    ({ path, before }) => !notOurs.has(path) && (wasIndexWritten || stagedAt(path) === before),
  );
  const settings = await noHooksIn(location);
  const listOf = (some: PathChange[]) => ({ input: some.map(({ path }) => `${path}\0`).join(''), settings });

  // Deleting first makes room.
  for (const { path } of await writtenByUpdate(location, changes)) removeWithEmptyParents(checkout, path);
  if (wasIndexWritten && changes.length > 0)
    await git(location, ['reset', '-q', '--pathspec-from-file=-', '--pathspec-file-nul'], listOf(changes));
  const missing = changes.filter(
    ({ path, before }) =>
      before !== null && !index.get(path)?.isSparse && !ifPresent(() => lstatSync(join(checkout, path))),
  );
  if (missing.length > 0) await git(location, ['checkout-index', '--force', '-z', '--stdin'], listOf(missing));
}

/** Those that the killed git held. One that came later is somebody's at work. */
async function removeLocks(location: GitLocation, startedAt: number): Promise<void> {
  const branch = await gitOrNo(location, ['symbolic-ref', '--quiet', 'HEAD']);
  for (const name of ['index', 'HEAD', 'ORIG_HEAD', ...(branch ? [branch] : [])]) {
    const lock = `${await gitPath(location, name)}.lock`;
    const stats = ifPresent(() => statSync(lock));
    const age = (stats?.birthtimeMs || stats?.mtimeMs || 0) - startedAt;
    if (age >= 0 && (name !== 'index' || age < LOCK_WINDOW_MS)) rmSync(lock, { force: true });
  }
}

/** As the update writes it, or the start of that. Anything else is as it was, or is a person's edit. */
async function writtenByUpdate(location: GitLocation, changes: PathChange[]): Promise<PathChange[]> {
  const ours: PathChange[] = [];
  for (const change of changes.filter(({ before, after }) => !isSubmodule(before) && !isSubmodule(after))) {
    const file = join(location.cwd, change.path);
    const stats = ifPresent(() => lstatSync(file));
    if (stats && change.after !== null && (await holdsPartOf(location, change.path, idOf(change.after))))
      ours.push(change);
  }
  return ours;
}

async function holdsPartOf(location: GitLocation, path: string, blob: string): Promise<boolean> {
  const file = join(location.cwd, path);
  const stats = lstatSync(file);
  const isLink = stats.isSymbolicLink();
  if (!isLink && !stats.isFile()) return false;
  const args = isLink ? ['--stdin'] : ['--', path];
  if ((await git(location, ['hash-object', ...args], { input: isLink ? readlinkSync(file) : undefined })) === blob)
    return true;
  if (isLink || stats.size % BLOCK_BYTES !== 0) return false;
  const { child, ended } = startGit(location, ['cat-file', '--filters', `--path=${path}`, blob]);
  const whole = Buffer.concat(await child.stdout.toArray());
  await ended;
  return whole.subarray(0, stats.size).equals(readFileSync(file));
}
