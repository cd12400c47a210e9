import type { Verdict } from '../../core/judge/verdict.js';
import { LIMITS } from '../../core/limits.js';
import { type FileState, idOf, kindOf, modeOf } from '../../core/objects/file-state.js';
import { type FileVersions, unifiedDiff } from '../../core/plan/diff.js';
import type { Repository } from '../../git/repository.js';

/** The diff of a change's edits, with those marked that the tests do not notice. */
export async function diffOfChange(
  { objects }: Repository,
  { change, signed }: Verdict,
  wanted: (path: string) => boolean = () => true,
): Promise<string> {
  const untested =
    signed?.statement.predicate.probe?.filter(({ needed, mutant }) => !needed && !mutant?.narrowed) ?? [];
  const files: FileVersions[] = [];
  let bytesLeft = LIMITS.replacedBytes;
  const read = async (state: FileState | null) => {
    const bytes =
      state === null ? null : kindOf(state) === 'file' ? await objects.blobWithin(idOf(state), bytesLeft) : undefined;
    bytesLeft -= bytes?.length ?? 0;
    return bytes === undefined ? Buffer.from(`(${state}, which is not shown)\n`) : bytes;
  };
  for (const { path, before, after } of change?.edits.filter((edit) => wanted(edit.path)) ?? []) {
    const modes =
      before && after && modeOf(before) !== modeOf(after)
        ? `mode ${modeOf(before)} becomes ${modeOf(after)}`
        : undefined;
    const marks = new Map(
      untested
        .filter((hunk) => hunk.path === path)
        .map(({ line, mutant }) => [
          line,
          mutant ? 'a mutant of the next edit passes every test' : 'no test needs the next edit',
        ]),
    );
    files.push({ path, before: await read(before), after: await read(after), remark: modes, marks });
  }
  return unifiedDiff(files);
}
