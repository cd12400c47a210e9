import { basename, dirname } from 'node:path';
import { MIB } from '../core/limits.js';
import { idOf, kindOf } from '../core/objects/file-state.js';
import { isDocument } from '../core/runs/hunks.js';
import { comparesResults, isAddition, type References, splitEdits, type TestJob } from '../core/runs/job.js';
import type { Repository } from '../git/repository.js';

/** Files that go by the name of their folder. */
const INDEX_FILE = /^(index|mod|main|__init__|CMakeLists)$/;

/** What other files call this one: its name, up to the extension. */
function nameOf(path: string): string {
  const stem = basename(path).replace(/(?<=.)\.\w+$/, '');
  return INDEX_FILE.test(stem) ? basename(dirname(path)) : stem;
}

/** Finds the edited code, scripts and build files that name a file which the change adds. */
export async function referencesIn({ objects }: Repository, job: TestJob): Promise<References> {
  const references: References = new Map();
  const added = comparesResults(job)
    ? job.edits.filter(isAddition).map(({ path }) => ({ path, name: nameOf(path) }))
    : [];
  if (added.length === 0) return references;
  const inFull: References = new Map();
  for (const { path, after } of splitEdits(job.settings, job.edits).code) {
    const isText = after !== null && kindOf(after) === 'file' && !isDocument(path);
    const text = (isText && (await objects.blobWithin(idOf(after), MIB))?.toString()) || '';
    const words = new Set(text.split(/\W+/));
    for (const file of added) {
      const isNamed = file.name.split(/\W+/).every((word) => words.has(word)) && text.includes(file.name);
      const found = isNamed && text.includes(basename(file.path)) ? inFull : references;
      if (isNamed && file.path !== path) found.set(file.path, [...(found.get(file.path) ?? []), path]);
    }
  }
  // Where one file gives the whole name, a mere word in another is chance.
  return new Map([...references, ...inFull]);
}
