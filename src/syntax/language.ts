import type { SuspectKind } from '../core/generated/types.js';
import type { FunctionDefinition, InlinePlace, Mutant } from '../core/strength/source.js';
import type { Claim } from './conditions.js';
import type { SyntaxNode, SyntaxTree } from './tree.js';

export interface TestNode {
  name: string;
  /** A suite only holds tests. */
  isSuite?: boolean;
  /** Absent for a test that is still to be written. */
  body: SyntaxNode | undefined;
  /** Its decorators, attributes or annotations. */
  marks: SyntaxNode[];
  skip?: SyntaxNode;
  /** No other test of the file runs. */
  isOnly?: boolean;
}

export interface FunctionNode extends Pick<FunctionDefinition, 'name' | 'stubs' | 'trap'> {
  body: SyntaxNode;
  /** An empty body is meant: it is there to be overridden. */
  mayBeEmpty?: boolean;
}

/** What is particular to one language. The rest of src/syntax goes by the names that the grammars share. */
export interface Language {
  files: RegExp;
  grammarFor(path: string): string;
  /** Respells what is valid but beyond the grammar. Nothing may move. */
  respell?(text: string): string;
  isCompiled: boolean;
  /** Between a suite's name and a test's. */
  separator: string;
  testAt(node: SyntaxNode): TestNode | undefined;
  /** A subtest that is read as a part of the test around it. */
  isSubtest?(node: SyntaxNode): boolean;
  functionAt(node: SyntaxNode): FunctionNode | undefined;
  /** The assertions that a file imports under names of its own. */
  importedAssertions?(code: string): Map<string, string>;
  /** Of two tests with one name, only the last one runs. */
  laterNameHides?: boolean;
  /** What a test asserts other than by a call. */
  claimsAt?(node: SyntaxNode): Claim[] | undefined;
  /** The start of a statement that fails a test, and of one that skips it. */
  failure: RegExp;
  skip: RegExp;
  /** What a source file with inline tests must hold. */
  inlineSign?: RegExp;
  inlineIn?(tree: SyntaxTree): InlinePlace[];
  /** A match counts where it starts outside any string and comment. */
  signs: [SuspectKind, RegExp][];
  /** A comment that switches a tool off for the whole file. */
  suppression?: RegExp;
  /** The body of a function that is still to be written. */
  placeholder: RegExp;
  /** A handler that catches everything and does nothing. */
  swallow?: RegExp;
  emptyStatement: string;
  not(condition: string): string;
}

/** A test may rightly be left out on some systems. */
export const ABOUT_PLATFORM =
  /platform|version|\bGOOS\b|\bos\b|win(dows|32)?\b|darwin|linux|mac|pypy|testing\.Short|\barch\b|semver|\bWIN|Windows|Supports?|\bjre\b/i;

/** A path into the tests' own folders or files. */
export const TEST_PATH = String.raw`["'${'`'}](?:\.\.?/)*(?:(?:tests?|__tests__|testdata|__snapshots__)/[^"'\n]+|[\w.-]+[._](?:test|spec)\.\w+["'])`;

export const inserted = (node: SyntaxNode, at: number, text: string): Mutant => ({
  start: at,
  end: at,
  text,
  line: node.lineAt(at),
});

/** Statements that go first in a block in braces, on its first line. */
export const stubsIn = (body: SyntaxNode, empty: string, odd: string): [Mutant, Mutant] => [
  inserted(body, body.start + 1, ` ${empty}`),
  inserted(body, body.start + 1, ` ${odd}`),
];

export const notInParentheses = (condition: string) => `!(${condition})`;
