import type { StrengthRemark, SuspectKind } from '../generated/types.js';
import type { EditedSource, Quoted, Shortcut, TestCase } from './source.js';

const FOR_A_PERSON: SuspectKind[] = ['test-aware', 'patches-tests', 'always-equal'];

/** Whether `"strength": "review"` holds a change for this. */
export const needsPerson = ({ code, kind }: StrengthRemark) =>
  code === 'test-weakened' || (kind !== undefined && FOR_A_PERSON.includes(kind));

/** It is the job of these files to know about the tests. */
const TOOLING =
  /(?<!(^|\/)(src|lib|app|pkg|internal)(\/.*)?)(^|\/)(scripts?|tools|docs?|examples?|bench(es|marks?)?|\.[^/]+)\/|\.(config|workspace)\.\w+$|(^|\/)(\.[^/]+|(conftest|noxfile|setup|manage)\.py|build\.rs)$/;

/** What the change's new lines of code have, leaving out lines that it only moves. */
function addedIn<T extends Quoted>(files: EditedSource[], pick: (source: NonNullable<EditedSource['after']>) => T[]) {
  const code = files.filter(({ isTestFile, path }) => !isTestFile && !TOOLING.test(path));
  const gone = new Set(code.flatMap(({ removedLines }) => removedLines));
  return code.flatMap(({ path, after, addedLines }) => {
    const lines = after?.text.split('\n') ?? [];
    const isNew = (at: number) => addedLines.has(at) && !gone.has(lines[at - 1]?.trim() ?? '');
    const hasNewLine = ({ line, endLine = line }: T) =>
      lines.slice(line - 1, endLine).some((_, at) => isNew(line + at));
    return (after ? pick(after) : []).filter(hasNewLine).map((found) => ({ ...found, path }));
  });
}

export const addedShortcuts = (files: EditedSource[]) => addedIn(files, ({ shortcuts }) => shortcuts);

/** `tests` are those that may hold a shortcut's literals, whether the change edits them or not. */
export function suspectCode(files: EditedSource[], tests: TestCase[]): StrengthRemark[] {
  const isFromTest = ({ inputs, results }: Shortcut) =>
    tests.some(({ assertions, rows, tokens }) =>
      [...assertions, ...rows].some(
        ({ literals }) =>
          results.every((literal) => literals.includes(literal)) &&
          inputs.every(
            (literal) =>
              literals.includes(literal) || (assertions.length === 1 && rows.length === 0 && tokens.has(literal)),
          ),
      ),
    );
  const found = [
    ...addedIn(files, ({ suspects }) => suspects),
    ...addedShortcuts(files)
      .filter(isFromTest)
      .map((shortcut) => ({ ...shortcut, kind: 'special-case' as const })),
  ];
  const remarks = found.map(
    ({ kind, path, line, text }): StrengthRemark => ({ code: 'suspect-code', kind, path, line, after: text }),
  );
  return [...new Map(remarks.map((remark) => [`${remark.kind} ${remark.path} ${remark.line}`, remark])).values()];
}
