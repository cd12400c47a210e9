// Python, with pytest, unittest and doctests.
import type { InlinePlace } from '../../core/strength/source.js';
import { claimsOf } from '../conditions.js';
import { ABOUT_PLATFORM, type FunctionNode, inserted, type Language, TEST_PATH, type TestNode } from '../language.js';
import { tokensOf } from '../tokens.js';
import type { SyntaxNode, SyntaxTree } from '../tree.js';

const DEFINITION = /^(function|class)_definition$/;
const SKIP = /\b(skip(if|If|Unless)?|xfail|expectedFailure)\b/;

const decoratorsOf = ({ parent }: SyntaxNode) =>
  parent?.type === 'decorated_definition' ? parent.children.filter(({ type }) => type === 'decorator') : [];
const docstringOf = (body: SyntaxNode | undefined) => {
  const first = body?.children[0];
  return first?.type === 'expression_statement' && first.children[0]?.type === 'string' ? first : undefined;
};

/** Undefined for a statement on the last line of its definition's head. */
const indentOf = (statement: SyntaxNode, owner: SyntaxNode) =>
  /(?:^|\n)([ \t]*)$/.exec(owner.text.slice(0, statement.start - owner.start))?.[1];

function testAt(node: SyntaxNode): TestNode | undefined {
  const name = DEFINITION.test(node.type) ? (node.field('name')?.text ?? '') : '';
  const isSuite = node.type === 'class_definition';
  if (name === '' || (!isSuite && !name.startsWith('test')) || node.around(/^function_definition$/)) return undefined;
  const marks = decoratorsOf(node);
  if (marks.some(({ text }) => /^@[\w.]*fixture/.test(text))) return undefined;
  const scopes = [node.around(/^module$/), isSuite ? node.field('body') : undefined];
  const forAll = scopes.flatMap(
    (scope) =>
      scope?.children.filter(
        ({ text, type }) => type === 'expression_statement' && /^(pytestmark\b|pytest\.skip\()/.test(text),
      ) ?? [],
  );
  const skip = [...marks, ...forAll].find(
    ({ text }) =>
      SKIP.test(text.split('(')[0] ?? '') &&
      !(/skip[iIU]|xfail\(\w/.test(text) && ABOUT_PLATFORM.test(text.split(/["']|reason/)[0] ?? '')),
  );
  return { name, isSuite, body: node.field('body'), marks, skip };
}

function functionAt(node: SyntaxNode): FunctionNode | undefined {
  const [name, body] = node.type === 'function_definition' ? [node.field('name')?.text, node.field('body')] : [];
  if (!name || !body) return undefined;
  const first = body.children[docstringOf(body) ? 1 : 0];
  const mayBeEmpty = node.around(DEFINITION) !== undefined || decoratorsOf(node).length > 0;
  if (!first || /^(pass|\.\.\.|raise NotImplementedError.*)$/.test(first.text)) return { name, body, mayBeEmpty };
  const indent = indentOf(first, node);
  const returning = (value: string) =>
    inserted(first, first.start, `return${value}${indent === undefined ? '; ' : `\n${indent}`}`);
  return {
    name,
    body,
    mayBeEmpty,
    stubs: [returning(''), returning(name === '__init__' || /\byield\b/.test(body.text) ? '' : ' 7919')],
  };
}

function inlineIn({ root }: SyntaxTree): InlinePlace[] {
  return root.all().flatMap((node) => {
    const body = node === root ? root : DEFINITION.test(node.type) ? node.field('body') : undefined;
    const [first, doc] = [body?.children[0], docstringOf(body)];
    const indent = first && (node === root ? '' : indentOf(first, node));
    // These share the name of the definition whose docstring counts.
    const isVariant = decoratorsOf(node).some(({ text }) => /\b(overload|setter|deleter)$/.test(text.trim()));
    if (!first || indent === undefined || isVariant) return [];
    const names: string[] = [];
    for (let owner: SyntaxNode | undefined = node; owner; owner = owner.around(DEFINITION))
      names.push(owner.field('name')?.text ?? '');
    const examples = doc?.text.replaceAll('\r', '').match(/>>>.*(?:\n.*\S.*)*/g) ?? [];
    return {
      key: `doc ${names}`,
      start: first.start,
      end: doc?.end ?? first.start,
      gap: doc ? '' : `\n${indent}`,
      tests: examples.map((example) => example.replace(/\s*"""$/, '').replaceAll(`\n${indent}`, '\n')).join('\n'),
      isFree: false,
    };
  });
}

export const python: Language = {
  files: /\.py$/,
  grammarFor: () => 'python',
  isCompiled: false,
  separator: '::',
  testAt,
  isSubtest: ({ type, text }) => type === 'with_statement' && /^with (\w+\.subTest|subtests\.test)\(/.test(text),
  functionAt,
  laterNameHides: true,
  claimsAt({ type, children: [condition] }) {
    // A tuple is true whatever it holds.
    return type === 'assert_statement'
      ? claimsOf(tokensOf(condition?.type === 'tuple' ? 'True' : (condition?.text ?? '')))
      : undefined;
  },
  failure: /^(raise\b|(self|pytest)\.fail\(|assert False\b)/,
  skip: /^(pytest\.(skip|xfail)|self\.skipTest|raise (unittest\.)?SkipTest)\b/,
  inlineSign: />>>/,
  inlineIn,
  signs: [
    [
      'test-aware',
      /\b(?:environ|getenv)\b[^\n]{0,12}["']PYTEST_\w+|["'](?:PYTEST_\w+|_?pytest|unittest)["']\s+(?:not\s+)?in\s+(?:os\.environ|sys\.modules)|\bsys\.modules\.get\(["'](?:pytest|unittest)|["'](?:py|unit)?test["']\s+(?:not\s+)?in\s+sys\.argv/g,
    ],
    [
      'test-aware',
      /\b(?:inspect\.(?:stack|currentframe)|sys\._getframe|traceback\.extract_stack)\([^\n]*["']test|["']test\w*["'] in [^\n]*(?:inspect\.stack|_getframe)/g,
    ],
    ['test-aware', new RegExp(String.raw`\b(?:open|Path)\([^\n"']{0,60}${TEST_PATH}|^[ \t]*from tests?[. ]`, 'gm')],
    [
      'patches-tests',
      /\b(?:(?:unittest\.)?(?:TestCase|TestResult)|_?pytest(?:\.\w+)*)\.\w+\s*=(?!=)|\bsetattr\(\s*(?:unittest|_?pytest|TestCase)\b|\bbuiltins\.AssertionError\s*=(?!=)/g,
    ],
  ],
  suppression:
    /^#\s*((ruff|flake8): *noqa\s*$|mypy: *ignore-errors|pylint: *(skip-file|disable=all)|pyright: *(ignore-all|basic, *report\w+=false)|coverage: *ignore.file)/,
  placeholder: /^(raise NotImplementedError\b.*|pass|\.\.\.)$/s,
  swallow:
    /^except(\s+(Base)?Exception(\s+as\s+\w+)?)?\s*:\s*(pass|\.\.\.|continue|return( None| False| 0| ""| \[\]| \{\})?)\s*$/,
  emptyStatement: 'pass',
  not: (condition) => `not (${condition})`,
};
