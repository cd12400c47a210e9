import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';

// Diffing costs the square of the edit distance, so one call gets a budget that its files share.
const EDIT_BUDGET = 4000;

export interface FileVersions {
  path: string;
  before: Buffer | null;
  after: Buffer | null;
  /** What the lines don't show, such as a new mode. */
  remark?: string;
  /** What to say of an edit, by its first line in the new file. */
  marks?: Map<number, string>;
}

/** A unified diff. A rewrite too large to align shows as all old lines out and all new lines in. */
export function unifiedDiff(files: FileVersions[]): string {
  const maxEditLength = Math.ceil(EDIT_BUDGET / Math.sqrt(files.length));
  return files.map((file) => withMarks(fileDiff(file, maxEditLength), file)).join('');
}

/** No line of a diff starts with "!", so no file can pose as a mark. */
function withMarks(diff: string, { remark, marks }: FileVersions): string {
  if (!remark && !marks?.size) return diff;
  const waiting = new Set(marks?.keys());
  let next = 1;
  const lines = diff.split(/(?<=\n)/).map((line, index) => {
    if (index < 2) return index === 1 && remark ? `${line}! ${remark}\n` : line;
    next = Math.max(1, Number(/^@@ \S+ \+(\d+)/.exec(line)?.[1] ?? next));
    const mark = /^[+-]/.test(line) && waiting.delete(next) ? `! ${marks?.get(next)}\n` : '';
    if (/^[+ ]/.test(line)) next++;
    return mark + line;
  });
  return lines.join('');
}

function fileDiff({ path, before, after }: FileVersions, maxEditLength: number): string {
  const [oldName, newName] = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null'];
  const header = `--- ${oldName}\n+++ ${newName}\n`;
  if (before?.includes(0) || after?.includes(0)) return `${header}(binary)\n`;
  const [oldText, newText] = [before?.toString() ?? '', after?.toString() ?? ''];
  const options = { maxEditLength, context: 3, headerOptions: FILE_HEADERS_ONLY };
  const aligned =
    before && after ? createTwoFilesPatch('a', 'b', oldText, newText, undefined, undefined, options) : undefined;
  if (aligned !== undefined) return aligned.replace(/^.*\n.*\n/, () => header);
  const [removed, added] = [marked('-', oldText), marked('+', newText)];
  const range = (lines: string[]) => `${Math.min(1, lines.length)},${lines.length}`;
  return `${header}@@ -${range(removed)} +${range(added)} @@\n${removed.join('')}${added.join('')}`;
}

function marked(sign: string, text: string): string[] {
  return (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) =>
    line.endsWith('\n') ? sign + line : `${sign}${line}\n\\ No newline at end of file\n`,
  );
}
