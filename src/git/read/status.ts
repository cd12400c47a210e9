import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { PathChange } from '../../core/generated/types.js';
import { stateOf, type WorkingFile } from '../../core/objects/file-state.js';
import { ifPresent, textIfPresent } from '../../system/files.js';
import { isAgentCheckout } from '../agent-checkout.js';
import { fieldsOf, type GitLocation, git, gitFailed } from '../process.js';

export interface Status {
  /** From HEAD to the index. Under `commit -a` and `commit PATH` that is the temporary index in GIT_INDEX_FILE. */
  staged: PathChange[];
  /** Untracked, or different from the index. */
  unstaged: WorkingFile[];
}

/** To look inside a submodule, git would obey that submodule's own settings. */
const statusIn = ({ cwd }: GitLocation) => [
  ...['status', '--porcelain=v2', '-z', '--no-renames'],
  `--ignore-submodules=${isAgentCheckout(cwd) ? 'dirty' : 'none'}`,
];

/** As the user sees it. */
export async function readStatus(location: GitLocation, settings?: string[]): Promise<Status> {
  return withoutPlaceholders(
    location,
    parseStatus(await git(location, [...statusIn(location), '--untracked-files=all'], { settings })),
  );
}

/** As a verdict needs it: only .gitignore files hide a path. */
export async function readImpersonalStatus(location: GitLocation & { paths?: { commonDir: string } }): Promise<Status> {
  const personal = location.paths && (textIfPresent(join(location.paths.commonDir, 'info/exclude')) ?? '');
  if (personal !== undefined && !/^[^#\r\n]/m.test(personal))
    return readStatus(location, ['core.excludesFile=/dev/null']);
  // `status` can't be kept from reading that file, so a second git reads the index too.
  const [tracked, others] = await Promise.all([
    git(location, [...statusIn(location), '--untracked-files=no']),
    git(location, ['ls-files', '-z', '--others', '--exclude-per-directory=.gitignore']),
  ]);
  const { staged, unstaged } = parseStatus(tracked);
  const untracked = fieldsOf(others).map((path) => ({ path, difference: 'untracked' as const }));
  return withoutPlaceholders(location, { staged, unstaged: [...unstaged, ...untracked] });
}

/** Agents' sandboxes guard a name by mounting over it. Outside, that leaves an empty read-only file; inside, a device. */
function withoutPlaceholders({ cwd }: GitLocation, { staged, unstaged }: Status): Status {
  const isPlaceholder = ({ path, difference }: WorkingFile) => {
    const stats = difference === 'untracked' ? ifPresent(() => lstatSync(join(cwd, path))) : undefined;
    return stats?.isCharacterDevice() || (stats?.isFile() && stats.size === 0 && !(stats.mode & 0o222));
  };
  return { staged, unstaged: unstaged.filter((file) => !isPlaceholder(file)) };
}

export function parseStatus(output: string): Status {
  const status: Status = { staged: [], unstaged: [] };
  for (const record of fieldsOf(output)) {
    const fields = record.split(' ');
    const pathFrom = (index: number) => fields.slice(index).join(' ');
    const [kind, letters = '', , oldMode, newMode, , oldId, newId] = fields;
    if (kind === '?') {
      status.unstaged.push({ path: pathFrom(1), difference: 'untracked' });
    } else if (kind === 'u') {
      status.unstaged.push({ path: pathFrom(10), difference: 'conflicted' });
    } else if (kind === '1') {
      const path = pathFrom(8);
      if (letters[0] !== '.')
        status.staged.push({ path, before: stateOf(oldMode, oldId), after: stateOf(newMode, newId) });
      if (letters[1] !== '.')
        status.unstaged.push({ path, difference: letters[1] === 'D' ? 'deleted-unstaged' : 'changed-unstaged' });
    } else if (kind !== '#') {
      throw gitFailed('status', 'its answer could not be read');
    }
  }
  return status;
}

/** Everything in a checkout that is not in its HEAD. */
export function uncommittedFiles({ staged, unstaged }: Status): WorkingFile[] {
  const files = [...staged.map(({ path }) => ({ path, difference: 'staged' as const })), ...unstaged];
  return [...new Map(files.map((file) => [file.path, file])).values()];
}
