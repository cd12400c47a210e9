import { join } from 'node:path';
import { refusal } from '../core/findings.js';
import { isRecord, parseJsonText } from '../core/input/document.js';
import { MIB } from '../core/limits.js';
import { checkoutFiles, trackedFiles } from '../git/read/tracked-files.js';
import type { Repository } from '../git/repository.js';
import { textIfPresent } from '../system/files.js';

/** A folder's files, from the working tree or from a commit. */
export interface Project {
  /** Its place in the user's checkout, where what is installed lies. */
  root: string;
  files: string[];
  /** For a project below the repository's root: the files in the folders above it, as `../name`. */
  filesAbove?: string[];
  /** Empty for a file that is not there. */
  read(file: string): string;
}

const withoutByteOrderMark = (text = '') => text.replace(/^\ufeff/, '');

export async function projectInCheckout(repository: Repository): Promise<Project> {
  const root = repository.root();
  const read = (file: string) => withoutByteOrderMark(textIfPresent(join(root, file)));
  return { root, files: await checkoutFiles(repository), read };
}

/** Git can't be waited for inside `ask`. So it is asked again, with the files that it read, until it reads no new one. */
export async function askOfCommit<T>(
  repository: Repository,
  commit: string,
  root: string,
  ask: (project: Project) => T,
) {
  const blobs = new Map((await trackedFiles(repository, commit)).map(({ path, blob }) => [path, blob]));
  const [texts, wanted] = [new Map<string, string>(), new Map<string, string>()];
  const read = (file: string) => {
    const blob = blobs.get(file);
    if (blob && !texts.has(file)) wanted.set(file, blob);
    return texts.get(file) ?? '';
  };
  for (;;) {
    try {
      const answer = ask({ root, files: [...blobs.keys()], read });
      if (wanted.size === 0) return answer;
    } catch (error) {
      if (wanted.size === 0) throw error;
    }
    for (const [file, blob] of wanted)
      texts.set(file, withoutByteOrderMark((await repository.objects.blobWithin(blob, 16 * MIB))?.toString()));
    wanted.clear();
  }
}

/** Undefined for a file that is missing or blank. */
export function jsonIn({ read }: Project, file: string): Record<string, unknown> | undefined {
  if (read(file).trim() === '') return undefined;
  const { value, problem } = read(file).includes('\0') ? { value: null, problem: NOT_UTF8 } : parseJsonText(read(file));
  if (isRecord(value)) return value;
  throw refusal('usage', `${file} ${problem ?? 'is not a JSON object'}`, { hint: 'correct it, then try again.' });
}

const NOT_UTF8 = 'is not UTF-8 text: save it as UTF-8';
