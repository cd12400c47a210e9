// A source file as plain data. The files in src/syntax make it, and the rules here read it in any language.
import type { SuspectKind } from '../generated/types.js';

/** How much an assertion pins down. One that says only that nothing went wrong on the way is `INCIDENTAL`. */
export const STRENGTH = { NONE: 0, INCIDENTAL: 1, EXISTS: 2, TRUTHY: 3, PARTIAL: 4, EXACT: 5 } as const;

export interface Check {
  strength: number;
  /** What it compares, as tokens joined by spaces. A side that is only a literal is left out. */
  subjects: string[];
  /** How far off a number may be. */
  tolerance?: number;
  /** Of a bound: the larger, the more it lets through. */
  reach?: number;
  /** The name of the project's own function that does the checking. */
  helper?: string;
}

export interface Quoted {
  line: number;
  endLine?: number;
  /** As it is written, on one line. */
  text: string;
}

export interface Assertion extends Check, Quoted {
  /** Without layout and messages. */
  key: string;
  literals: string[];
  /** The functions that it calls to get its subject. */
  calls: string[];
  /** It is an attribute of the test, which says that the test's own code must fail. */
  isMark: boolean;
  /** Why it may never fail, and the line that causes that. */
  disabled?: { how: 'swallowed' | 'unreached' | 'conditional' } & Quoted;
}

export interface Row extends Quoted {
  key: string;
  literals: string[];
}

export interface TestCase extends Quoted {
  /** With the names of its suites. */
  name: string;
  ownName: string;
  /** A function or a table that tests use, and no test itself. */
  isHelper: boolean;
  /** `isCertain`: under no condition. */
  skip?: Quoted & { isCertain: boolean };
  assertions: Assertion[];
  rows: Row[];
  /** Its names and literals, without its own name. */
  tokens: Set<string>;
  /** The same for two tests that differ only in their name, indent and comments. */
  fingerprint: string;
  /** Its text, with each mark, subtest and element of a list apart. A new row or subtest leaves them all as they were. */
  pieces: () => string[];
}

/** Positions count UTF-16 units. */
export interface Replacement {
  start: number;
  end: number;
  text: string;
}

export interface Mutant extends Replacement {
  line: number;
}

export interface FunctionDefinition {
  name: string;
  line: number;
  endLine: number;
  /** It then does nothing and returns an empty value, or an odd one. Absent where the language has no such value. */
  stubs?: [empty: Mutant, odd: Mutant];
  /** It then fails when it is called. */
  trap?: Mutant;
}

export interface Suspect extends Quoted {
  kind: SuspectKind;
}

/** Code that gives a literal for a literal. */
export interface Shortcut extends Quoted {
  inputs: string[];
  results: string[];
}

/** A place in a source file where tests are, or could be. */
export interface InlinePlace {
  key: string;
  start: number;
  end: number;
  /** The tests there, without the prose around them. Empty if there are none. */
  tests: string;
  /** It belongs to no function, so it can go at the end of a file that lacks it. */
  isFree: boolean;
  /** Of an empty place: what must follow the text that fills it. */
  gap?: string;
}

export interface Source {
  text: string;
  tests: TestCase[];
  inline: InlinePlace[];
  functions: FunctionDefinition[];
  suspects: Suspect[];
  shortcuts: Shortcut[];
  mutants: Mutant[];
  /** A mutant of it must get past a compiler. */
  isCompiled: boolean;
}

export function withReplacements(text: string, replacements: Replacement[]): string {
  let [result, at] = ['', 0];
  for (const { start, end, text: inner } of replacements.toSorted((a, b) => a.start - b.start)) {
    // One inside another has gone with it.
    if (start < at) continue;
    [result, at] = [result + text.slice(at, start) + inner, end];
  }
  return result + text.slice(at);
}

/** One edited file. A side is absent where there is no file. */
export interface EditedSource {
  path: string;
  isTestFile: boolean;
  before?: Source;
  after?: Source;
  /** The lines of `after` that are new. Empty for a test file. */
  addedLines: Set<number>;
  /** The text of the lines that have gone, trimmed. Empty for a test file. */
  removedLines: string[];
}
