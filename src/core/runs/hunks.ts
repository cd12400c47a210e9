import { diffLines } from 'diff';
import { isFailure, type TestOutcome } from './results.js';
import { type ObservedRun, unexplainedExitCode } from './run.js';

const MAX_EDIT_LENGTH = 2000;

const DOCUMENT = /\.(md|mdx|rst|adoc)$|(^|\/)(README|CHANGE(S|LOG)|HISTORY|NEWS|LICEN[CS]E|AUTHORS)(\.txt)?$|^docs?\//;

/** Lines that only a reader needs. Directives, and the comments that hold Rust's doctests, don't match. */
const COMMENTS: [file: RegExp, comment: RegExp][] = [
  [
    /\.([cm]?[jt]sx?|go|rs|java|kt|c|cc|cpp|h|hpp|cs|swift)$/,
    /^\s*(\/\/( (?!@|\+build).*)?|\/\*\*?( (?!.*\*\/\s*\S).*)?|\*( (?!.*[;{]\s*$).*)?|\*\/)\s*$/,
  ],
  [/\.(py|sh|rb|pl)$/, /^\s*#( .*)?\s*$/],
];

export interface Hunk {
  /** Its first and last line in the new file. One that only deletes has the line after the gap. */
  line: number;
  endLine: number;
  /** The new file without this hunk. Null where that leaves no file. */
  undone(): Buffer | null;
}

export const isDocument = (path: string) => DOCUMENT.test(path);

/** The hunks of one edit that a test could need. A new, deleted, binary or rewritten file is one hunk. */
export function hunksOf(path: string, before: Buffer | null, after: Buffer | null): Hunk[] {
  // Latin-1 keeps every byte as it is, whatever the file's encoding.
  const [oldText, newText] = [before?.toString('latin1') ?? '', after?.toString('latin1') ?? ''];
  const parts =
    before && after && !before.includes(0) && !after.includes(0)
      ? diffLines(oldText, newText, { maxEditLength: MAX_EDIT_LENGTH })
      : undefined;
  if (!parts) return [{ line: 1, endLine: Math.max(1, newText.trimEnd().split('\n').length), undone: () => before }];

  const comment = COMMENTS.find(([file]) => file.test(path))?.[1];
  const isInert = (text: string) => text.split('\n').every((line) => line.trim() === '' || comment?.test(line));
  const hunks: Hunk[] = [];
  let [line, offset] = [1, 0];
  for (let at = 0; at < parts.length; ) {
    const end = parts.findIndex((part, index) => index >= at && !part.added && !part.removed);
    const group = parts.slice(at, end < 0 ? undefined : Math.max(end, at + 1));
    const textOf = (leftOut: 'added' | 'removed') => group.map((part) => (part[leftOut] ? '' : part.value)).join('');
    const [was, is, start] = [textOf('added'), textOf('removed'), offset];
    const count = group.reduce((sum, part) => sum + (part.removed ? 0 : part.count), 0);
    if (was !== is && !isInert(`${was}\n${is}`)) {
      const undone = () => Buffer.from(newText.slice(0, start) + was + newText.slice(start + is.length), 'latin1');
      hunks.push({ line, endLine: line + Math.max(0, count - 1), undone });
    }
    [line, offset, at] = [line + count, offset + is.length, at + group.length];
  }
  return hunks;
}

/** Whether a run with one hunk undone shows that a test needs it. One that hangs or fails to build does. */
export function showsNeed(
  run: ObservedRun,
  mustPass: TestOutcome[],
  isQuarantined: (test: TestOutcome) => unknown,
): boolean {
  const counted = (tests: TestOutcome[]) => tests.filter((test) => !isQuarantined(test));
  const passes = (tests: TestOutcome[]) => counted(tests).filter(({ status }) => status === 'passed').length;
  return (
    run.outcome.ending !== 'complete' ||
    counted(run.tests).some(isFailure) ||
    // A narrowed run may miss a coverage threshold.
    (unexplainedExitCode(run) !== 0 && !run.narrowed) ||
    passes(run.tests) < passes(mustPass)
  );
}
