// Rust, with its test attributes, assertion macros and doctests.
import { type InlinePlace, STRENGTH } from '../../core/strength/source.js';
import {
  type FunctionNode,
  inserted,
  type Language,
  notInParentheses,
  stubsIn,
  TEST_PATH,
  type TestNode,
} from '../language.js';
import { tokensOf } from '../tokens.js';
import type { SyntaxNode, SyntaxTree } from '../tree.js';

const TEST = /^#\[(\w+::)?(test|rstest|test_case)\b/;

/** They are the item's siblings. */
function attributesOf(node: SyntaxNode): SyntaxNode[] {
  const siblings = node.parent?.children ?? [];
  const at = siblings.indexOf(node);
  let first = at;
  while (siblings[first - 1]?.type === 'attribute_item') first--;
  return siblings.slice(first, at);
}

function testAt(node: SyntaxNode): TestNode | undefined {
  const isSuite = node.type === 'mod_item';
  const marks = isSuite || node.type === 'function_item' ? attributesOf(node) : [];
  if (!isSuite && !marks.some(({ text }) => TEST.test(text))) return undefined;
  const skip = marks.find(({ text }) => /^#\[(ignore|cfg\((any\(\)|false|not\(test\))\))/.test(text));
  return { name: node.field('name')?.text ?? '', isSuite, body: node.field('body'), marks, skip };
}

/** Undefined for a type that may have no default. */
function valuesOf(type: string): [empty: string, odd: string] | undefined {
  const [, wrapper, inner = '()'] =
    /^(?:\w+::)*(Result|Option)(?:<\s*(\(\)|[^,<]+(?:<[^<>]*>)?).*>)?$/s.exec(type) ?? [];
  const [empty, odd] = wrapper ? (valuesOf(inner.trim()) ?? []) : [];
  if (wrapper === 'Option') return ['None', odd ? `Some(${odd})` : 'panic!()'];
  if (wrapper) return empty ? [`Ok(${empty})`, `Ok(${odd})`] : undefined;
  if (/^[iu](\d+|size)$/.test(type)) return ['0', '79'];
  if (/^f\d+$/.test(type)) return ['0.0', '79.0'];
  if (/^&('\w+ )?str$/.test(type)) return ['""', '"mutant"'];
  if (/^(Vec|HashMap|HashSet|BTreeMap)</.test(type)) return ['Default::default()', 'panic!()'];
  const others: Record<string, [string, string]> = {
    '()': ['()', '()'],
    bool: ['false', 'true'],
    String: ['String::new()', '"mutant".into()'],
  };
  return others[type];
}

function functionAt(node: SyntaxNode): FunctionNode | undefined {
  const [name, body] = node.type === 'function_item' ? [node.field('name')?.text, node.field('body')] : [];
  if (!name || !body) return undefined;
  const values = valuesOf(node.field('return_type')?.text ?? '()');
  return {
    name,
    body,
    mayBeEmpty: node.around(/^trait_item$/) !== undefined,
    stubs: values && stubsIn(body, `if true { return ${values[0]}; }`, `if true { return ${values[1]}; }`),
    trap: inserted(body, body.start + 1, ' if true { panic!(); }'),
  };
}

function inlineIn({ root, text }: SyntaxTree): InlinePlace[] {
  const isForTests = (node: SyntaxNode) =>
    node.type !== 'attribute_item' &&
    attributesOf(node).some((mark) => mark.text === '#[cfg(test)]' || TEST.test(mark.text));
  const modules = new Set(root.children.filter(isForTests));
  const documented = (key: string, end: number, prefix: string): InlinePlace => {
    const lines = text.slice(Math.max(0, end - 50_000), end).split('\n');
    const isDoc = (line: string) => line.trimStart().startsWith(prefix);
    const doc = lines
      .slice(lines.slice(0, -1).findLastIndex((line) => !isDoc(line)) + 1)
      .join('\n')
      .trimStart();
    const examples = doc.match(/```[\s\S]*?```/g) ?? [];
    const tests = examples.join('').replace(/\r?\n[ \t]*/g, '\n');
    return { key, start: end - doc.length, end, tests, isFree: false };
  };
  const items = root
    .all((node) => !modules.has(node) && node.type !== 'function_item')
    .filter(
      (node) =>
        /^(function|struct|enum|trait|const|type)_item$|^macro_definition$/.test(node.type) && !modules.has(node),
    );
  const header = /^(?:[ \t]*\/\/!.*\r?\n)+/m.exec(text);
  return [
    ...(header ? [documented('doc', header.index + header[0].length, '//!')] : []),
    ...items.map((node) => {
      const owner = node.around(/^(impl|trait|mod)_item$/);
      const names = [owner?.field('trait'), owner?.field('type', 'name'), node.field('name')].map((name) => name?.text);
      return documented(`doc ${names}`, (attributesOf(node)[0] ?? node).start, '///');
    }),
    ...[...modules].map((node) => ({
      key: `${node.type} ${(node.field('name') ?? node).text}`,
      start: attributesOf(node)[0]?.start ?? node.start,
      end: node.end,
      tests: tokensOf([...attributesOf(node), node].map((part) => part.text).join('')).join(' '),
      isFree: true,
    })),
  ];
}

export const rust: Language = {
  files: /\.rs$/,
  grammarFor: () => 'rust',
  // snapbox's macro has the name of a type.
  respell: (text) => text.replace(/\bstr!/g, 'st_!'),
  isCompiled: true,
  separator: '::',
  testAt,
  functionAt,
  claimsAt({ type, text }) {
    if (type !== 'attribute_item' || !text.startsWith('#[should_panic')) return undefined;
    return [
      {
        strength: text.includes('"') ? STRENGTH.EXACT : STRENGTH.TRUTHY,
        subjects: ['(an error)'],
        tokens: tokensOf(text),
      },
    ];
  },
  failure: /^(panic|unreachable)!/,
  skip: /^$/,
  inlineSign: /\btest\b|```/,
  inlineIn,
  signs: [
    ['test-aware', /\bcfg!\(\s*(?:not\(\s*)?test\b|#\[cfg\(not\(test\)\)\]|\bvar(?:_os)?\("(?:RUST_TEST_|NEXTEST)/g],
    [
      'test-aware',
      new RegExp(String.raw`\b(?:include_(?:str|bytes)!|read_to_string|File::open)\([^\n"]{0,60}${TEST_PATH}`, 'g'),
    ],
    ['patches-tests', /\bmacro_rules!\s*assert(?:_eq|_ne)?\s*[{(]/g],
    ['swallows', /\blet _ = (?:std::)?(?:panic::)?catch_unwind\(/g],
    ['suppression', /#!\[allow\([^)]*\b(?:warnings|clippy::all|unused|dead_code)\b/g],
  ],
  placeholder: /^(todo|unimplemented)!/,
  emptyStatement: '{}',
  not: notInParentheses,
};
