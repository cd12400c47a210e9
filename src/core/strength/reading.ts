import type { PathChange, StrengthRemark } from '../generated/types.js';
import type { EditedSource, FunctionDefinition, Mutant, TestCase } from './source.js';
import { type Located, Successors } from './successors.js';
import { suspectCode } from './suspects.js';
import { weakenedTests } from './weakened.js';

/** What a change's syntax trees show, before any test has run. */
export interface Reading {
  remarks: StrengthRemark[];
  /** The files that were read. */
  files: EditedSource[];
  addedTests: Located[];
  /** With the added ones, and with helpers. */
  editedTests: Located[];
  /** For each file whose inline tests change: its states with one side's code and the other side's tests. */
  inline: Map<string, { withOldTests: string; withNewTests: string }>;
  /** The change, with every function that it touches doing nothing. One tree for each kind of wrong value. */
  stubbed: PathChange[][];
}

export function remarksOn(
  files: EditedSource[],
  otherTests: TestCase[],
): Pick<Reading, 'remarks' | 'addedTests' | 'editedTests'> {
  const successors = new Successors(files);
  const skipped = successors.added.flatMap(({ path, name, line, skip }): StrengthRemark | [] =>
    skip?.isCertain
      ? { code: 'test-hollow', test: `${path}::${name}`, path, line, how: 'skipped', after: skip.text }
      : [],
  );
  const tests = [...files.flatMap(({ after }) => after?.tests ?? []), ...otherTests];
  return {
    remarks: [...weakenedTests(successors), ...suspectCode(files, tests), ...skipped],
    addedTests: successors.added,
    editedTests: successors.edited,
  };
}

const holds = ({ line, endLine }: FunctionDefinition, at: number) => line <= at && at <= endLine;

/** For each new line, the innermost named function around it. */
export function touchedFunctions({ after, addedLines }: EditedSource): FunctionDefinition[] {
  const lines = after?.text.split('\n') ?? [];
  const isCode = (line: number) => !/^\s*($|\/\/|#\s|\/?\*)/.test(lines[line - 1] ?? '');
  const touched = [...addedLines]
    .filter(isCode)
    .flatMap(
      (line) =>
        after?.functions.filter(
          (around) =>
            holds(around, line) &&
            (around.line === line || around === after.functions.findLast((other) => holds(other, line))),
        ) ?? [],
    );
  return [...new Set(touched)];
}

export interface PlacedMutant extends Mutant {
  file: EditedSource;
  /** The function that it is in, or that it stands for. */
  owner?: FunctionDefinition;
  isWhole: boolean;
}

/** Whole functions first, then at most one for each new line. */
export function mutantsOf(files: EditedSource[]): PlacedMutant[] {
  const whole = files.flatMap((file) =>
    touchedFunctions(file).flatMap((owner) => {
      const mutant = owner.stubs?.[0] ?? owner.trap;
      return mutant ? { ...mutant, file, owner, isWhole: true } : [];
    }),
  );
  const ofLines = files.flatMap((file) => {
    const firsts = new Map(file.after?.mutants.toReversed().map((mutant) => [mutant.line, mutant]));
    return [...file.addedLines].flatMap((line) => {
      const mutant = firsts.get(line);
      return mutant
        ? { ...mutant, file, owner: file.after?.functions.findLast((around) => holds(around, line)), isWhole: false }
        : [];
    });
  });
  return [...whole, ...ofLines];
}
