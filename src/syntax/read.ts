import type { Source } from '../core/strength/source.js';
import type { FunctionNode, Language } from './language.js';
import { go } from './languages/go.js';
import { java } from './languages/java.js';
import { javascript } from './languages/javascript.js';
import { python } from './languages/python.js';
import { rust } from './languages/rust.js';
import { mutantsIn } from './mutants.js';
import { shortcutsIn, suspectsIn } from './suspects.js';
import { testsIn } from './tests.js';
import { parse, type SyntaxNode } from './tree.js';

export const languageOf = (path: string): Language | undefined =>
  [javascript, python, go, rust, java].find(({ files }) => files.test(path));

export const unparsed = (text: string, isCompiled = false): Source => ({
  text,
  tests: [],
  inline: [],
  functions: [],
  suspects: [],
  shortcuts: [],
  mutants: [],
  isCompiled,
});

export const mayHaveInlineTests = (path: string, text: string) => Boolean(languageOf(path)?.inlineSign?.test(text));

/** Undefined if it can't be parsed. With `lines`, only the functions around those are read. */
export function readSource(
  path: string,
  text: string,
  isTestFile: boolean,
  lines?: Set<number>,
): Promise<Source | undefined> {
  return read(path, text, isTestFile, lines).catch((error) => {
    // Nested too deeply for the stack.
    if (error instanceof RangeError) return undefined;
    throw error;
  });
}

async function read(path: string, text: string, isTestFile: boolean, lines?: Set<number>): Promise<Source | undefined> {
  const language = languageOf(path);
  const tree = language && (await parse(language.grammarFor(path), text, { respelt: language.respell?.(text), lines }));
  if (!language || !tree) return undefined;
  const { root } = tree;
  const empty = unparsed(text, language.isCompiled);
  if (isTestFile) return { ...empty, tests: testsIn(language, [root], root.text) };

  const inline = language.inlineIn?.(tree) ?? [];
  const modules = inline.filter(({ isFree }) => isFree);
  const isTest = ({ start, end }: { start: number; end: number }) =>
    modules.some((place) => place.start <= start && end <= place.end);
  const testLines = modules.map(({ start, end }) => [root.lineAt(start), root.lineAt(end)] as const);
  const nodes = root.all((node) => !isTest(node)).filter((node) => !isTest(node));
  const functions = nodes.flatMap((node): [SyntaxNode, FunctionNode][] => {
    const found = language.functionAt(node);
    return found ? [[node, found]] : [];
  });
  return {
    ...empty,
    inline,
    tests: testsIn(language, root.children.filter(isTest), root.text),
    functions: functions.map(([node, { name, stubs, trap }]) => ({
      name,
      stubs,
      trap,
      line: node.line,
      endLine: node.lineAt(node.end),
    })),
    suspects: suspectsIn(language, tree, nodes, functions).filter(
      ({ line }) => !testLines.some(([first, last]) => first <= line && line <= last),
    ),
    shortcuts: shortcutsIn(nodes),
    mutants: mutantsIn(language, root, isTest),
  };
}
