// JavaScript and TypeScript, with node:test, jest, vitest, mocha, ava and tap.
import { chainOf } from '../assertions.js';
import {
  ABOUT_PLATFORM,
  type FunctionNode,
  type Language,
  notInParentheses,
  stubsIn,
  TEST_PATH,
  type TestNode,
} from '../language.js';
import { tokensOf } from '../tokens.js';
import type { SyntaxNode } from '../tree.js';

const FUNCTION =
  /^(arrow_function|function_expression|function_declaration|method_definition|generator_function(_declaration)?)$/;
const DECLARES = /^(await )?(t\.)?[xf]?(test|it|specify|describe|suite|context)\b/;
const MODIFIER = /^(|skip|only|todo|each|for|concurrent|sequential|serial|failing|fails|skipIf|runIf|describe|test)$/;

function testAt(node: SyntaxNode): TestNode | undefined {
  if (node.type !== 'call_expression' || node.parent?.field('function') === node || !DECLARES.test(node.text))
    return undefined;
  const [head, ...links] = chainOf(node).filter(({ name }, at) => at > 0 || name !== 't');
  const [title, ...args] = node.field('arguments')?.children ?? [];
  if (!head || !title || !links.every(({ name }) => MODIFIER.test(name))) return undefined;
  const callback = [title, ...args].findLast(({ type }) => FUNCTION.test(type));
  const option = args
    .flatMap((arg) => (arg.type === 'object' ? arg.children : []))
    .find(({ text }) => /^(skip|todo)\b(?!: *false)/.test(text));
  const callee = node.field('function');
  const isSkipped =
    head.name.startsWith('x') || links.some(({ name }) => /^(skip|todo|failing|fails|skipIf|runIf)$/.test(name));
  return {
    name: title === callback ? '' : title.text.replace(/^["'`]|["'`]$/g, ''),
    isSuite: [head, ...links].some(({ name }) => /(describe|suite|context)$/.test(name)),
    body: callback?.field('body') ?? (args.length > 0 ? node.field('arguments') : undefined),
    marks: callee?.field('arguments') ? [callee] : [],
    skip: [option, isSkipped ? callee : undefined].find((mark) => mark && !ABOUT_PLATFORM.test(mark.text)),
    isOnly: head.name.startsWith('f') || links.some(({ name }) => name === 'only'),
  };
}

function functionAt(node: SyntaxNode): FunctionNode | undefined {
  const body = FUNCTION.test(node.type) ? node.field('body') : undefined;
  const owner = /^(variable_declarator|assignment_expression|pair|(public_)?field_definition)$/.test(
    node.parent?.type ?? '',
  )
    ? node.parent
    : undefined;
  const named = node.field('name') ?? owner?.field('name', 'left', 'key', 'property');
  const name = named ? tokensOf(named.text).at(-1) : node.parent?.type === 'export_statement' ? 'default' : undefined;
  if (!body || !name) return undefined;
  if (name === 'constructor') return { name, body, mayBeEmpty: true };
  // `JSON.parse` has any type, so this passes a type check too.
  const [empty, odd] = ["JSON.parse('[]')[0]", "JSON.parse('7919')"];
  const replaced = (text: string) => ({ start: body.start, end: body.end, text, line: body.line });
  return {
    name,
    body,
    mayBeEmpty: node.type === 'method_definition',
    stubs:
      body.type === 'statement_block'
        ? stubsIn(body, `if (Date.now()) return ${empty};`, `if (Date.now()) return ${odd};`)
        : [replaced(`Date.now() ? ${empty} : (${body.text})`), replaced(`Date.now() ? ${odd} : (${body.text})`)],
  };
}

function importedAssertions(code: string): Map<string, string> {
  const imports = code.matchAll(
    /\b(?:import|const|let|var)\b([\w\s{},:*]{1,500}?)(?:\bfrom\s*|=\s*require\()["'](?:node:|uvu\/)?assert(?:\/strict)?["']/g,
  );
  return new Map(
    [...imports].flatMap(([, names = '']) => {
      const [whole = '', listed = ''] = names.split(/[{}]/);
      const named = listed.split(',').map((entry) => entry.trim().split(/\s*:\s*|\s+as\s+/));
      const pairs = [['', /\w+(?=\W*$)/.exec(whole)?.[0]], ...named];
      return pairs.flatMap(([name = '', local = name]) =>
        local ? [[local, name.replace(/^(strict|default)$/, '')] as const] : [],
      );
    }),
  );
}

const RUNNER = String.raw`(?:jest|vitest|mocha|--test["']|\.(?:test|spec)\b|\btests?/)`;
const LIBRARY = String.raw`(?:(?<![\w.$])(?:assert|chai|expect)|require\(["'](?:node:)?(?:assert(?:/strict)?|test|chai)["']\))`;

export const javascript: Language = {
  files: /(?<!\.d)\.[cm]?[jt]sx?$/,
  grammarFor: (path) => (path.endsWith('.tsx') ? 'tsx' : path.endsWith('ts') ? 'typescript' : 'javascript'),
  isCompiled: false,
  separator: ' > ',
  testAt,
  functionAt,
  importedAssertions,
  failure: /^(throw\b|((t\.)?assert\.|t\.|expect\.)?(fail|unreachable)\()/,
  skip: /^(return )?(t|this|ctx|context)\.(skip|todo)\(/,
  inlineSign: /import\.meta\.vitest/,
  inlineIn: ({ root }) =>
    root.children
      .filter((node) => node.type === 'if_statement' && node.field('condition')?.text.includes('import.meta.vitest'))
      .map(({ start, end, text }, index) => ({
        key: `vitest ${index}`,
        start,
        end,
        tests: tokensOf(text).join(' '),
        isFree: true,
      })),
  signs: [
    [
      'test-aware',
      /\benv\s*(?:\??\.|\[\s*["'`])(?:NODE_TEST_\w+|JEST_WORKER_ID|VITEST\w*|TAP|AVA_PATH)\b|\{[^{}]*\b(?:NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST)\b[^{}]*\}\s*=\s*process\.env/g,
    ],
    [
      'test-aware',
      /\b(?:NODE_ENV|env\.MODE|npm_lifecycle_event)["'\]]*\s*[=!]==?\s*["']test["']|\btypeof\s+(?:jest|describe|it|vi|expect)\s*[=!]=|\bglobalThis\.(?:__vitest\w+|jest|describe|it)\b/g,
    ],
    [
      'test-aware',
      new RegExp(
        String.raw`\b(?:process\.(?:execA|a)rgv|Error\([^()]*\)\.stack|require\.main\??\.filename)[^\n;]{0,80}["'/][^"'\n]{0,20}${RUNNER}`,
        'g',
      ),
    ],
    [
      'test-aware',
      new RegExp(String.raw`\b(?:readFile(?:Sync)?|require|import|from)\b[^\n;"']{0,60}${TEST_PATH}`, 'g'),
    ],
    [
      'patches-tests',
      new RegExp(
        String.raw`${LIBRARY}(?:\.(?:ok|fail|throws|rejects|match|expect|assert|Assertion|test|it|\w*[eE]qual|strict)\b[\w.]*|\[[^\]\n]+\])\s*=(?!=)|\bglobal(?:This)?\.(?:expect|test|it|describe|assert)\s*=(?!=)|\bexpect\.extend\(|\bObject\.(?:assign|defineProperty)\(\s*${LIBRARY}\s*,|\bprocess\.(?:exit|reallyExit)\s*=(?!=)`,
        'g',
      ),
    ],
  ],
  suppression:
    /^\/\*\s*eslint-disable\s*(--.*)?\*\/|^\W*(@ts-nocheck|biome-ignore-all lint:|(istanbul|[cv]8) ignore file|node:coverage disable|deno-lint-ignore-file\s*$)/s,
  placeholder: /^throw new \w*Error\W+(not (yet )?impl|unimpl|todo|implement)/i,
  swallow: /^catch\s*(\([^)]*\))?\s*\{\s*\}$/,
  emptyStatement: ';',
  not: notInParentheses,
};
