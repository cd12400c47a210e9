// Go, with its own testing package and testify.
import { type FunctionNode, type Language, notInParentheses, stubsIn, TEST_PATH, type TestNode } from '../language.js';
import type { SyntaxNode } from '../tree.js';

const FUNCTION = /^(function|method)_declaration$/;

function testAt(node: SyntaxNode): TestNode | undefined {
  const name = FUNCTION.test(node.type) ? (node.field('name')?.text ?? '') : '';
  return /^(Test|Fuzz|Example)(?![a-z]|Main$)/.test(name) ? { name, body: node.field('body'), marks: [] } : undefined;
}

const emptyValueOf = (type: string) => `*new(${type})`;

function oddValueOf(type: string): string {
  if (/^(u?int\d*|float\d+|byte|rune)$/.test(type)) return '79';
  return { string: '"mutant"', bool: 'true', error: 'struct{ error }{}' }[type] ?? emptyValueOf(type);
}

function functionAt(node: SyntaxNode): FunctionNode | undefined {
  const [name, body] = FUNCTION.test(node.type) ? [node.field('name')?.text, node.field('body')] : [];
  if (!name || !body) return undefined;
  const result = node.field('result');
  const types = (result?.type === 'parameter_list' ? result.children : result ? [result] : []).flatMap((declared) => {
    const isListed = declared.type === 'parameter_declaration';
    const count = isListed ? declared.children.filter(({ fieldName }) => fieldName === 'name').length : 1;
    return Array<string>(Math.max(1, count)).fill((isListed ? declared.field('type') : declared)?.text ?? '');
  });
  const returning = (valueFor: (type: string) => string) => `if true { return ${types.map(valueFor).join(', ')} };`;
  return {
    name,
    body,
    mayBeEmpty: node.type === 'method_declaration',
    stubs: stubsIn(body, returning(emptyValueOf), returning(oddValueOf)),
  };
}

export const go: Language = {
  files: /\.go$/,
  grammarFor: () => 'go',
  // The grammar wants a line break after a file's last type.
  respell: (text) => `${text}\n`,
  isCompiled: true,
  separator: '/',
  testAt,
  isSubtest: ({ type, text }) => type === 'call_expression' && /^\w+\.Run\(["`]/.test(text),
  functionAt,
  failure: /^(?!log\.|fmt\.|http\.)\w+(\.T\(\))?\.(Errorf?|Fatalf?|Fail|FailNow)\(|^panic\(/,
  skip: /^\w+\.Skip(f|Now)?\(/,
  signs: [
    ['test-aware', /\btesting\.Testing\(\)|\bflag\.Lookup\("test\.|\bos\.Args\b[^\n]{0,40}"(?:\.test|-test\.)/g],
    ['test-aware', new RegExp(String.raw`\b(?:ReadFile|Open)\([^\n"]{0,60}${TEST_PATH}`, 'g')],
    ['patches-tests', /\b(?:assert|require)\.\w+\s*=(?!=)|\bflag\.Set\("test\./g],
    ['swallows', /\bdefer func\(\)\s*\{\s*(?:_ = )?recover\(\)\s*\}/g],
  ],
  suppression: /^\/\/\s*(lint:file-ignore|nolint(:all)?\s*(?=package\b)|coverage:ignore.file)/,
  placeholder: /^panic\("(not (yet )?impl|unimpl|todo|implement)/i,
  emptyStatement: '{}',
  not: notInParentheses,
};
