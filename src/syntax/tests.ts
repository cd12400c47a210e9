// The tests of a file, each with what it asserts.
import { type Assertion, STRENGTH, type TestCase } from '../core/strength/source.js';
import { assertedBy, CALL, chainOf, type Vocabulary } from './assertions.js';
import { type Claim, claimsOf } from './conditions.js';
import type { Language, TestNode } from './language.js';
import { whyDisabled } from './reach.js';
import { CLOSURE, headOf, IF, quoted, statementsOf } from './statements.js';
import { isTable, piecesOf, rowOf } from './tables.js';
import { isLiteral, isName, tokensOf } from './tokens.js';
import type { SyntaxNode } from './tree.js';

interface Scope extends TestNode {
  node: SyntaxNode;
  fullName: string;
  isHelper: boolean;
}

/** `within` are the nodes to look in. Outside any test, a function or a table counts as a helper. */
export function testsIn(language: Language, within: SyntaxNode[], code: string): TestCase[] {
  const imported = language.importedAssertions?.(code);
  const scopes = new Map<SyntaxNode, Scope>();
  const scopeAround = (node: SyntaxNode) => {
    let outer = node.parent;
    while (outer && !scopes.has(outer)) outer = outer.parent;
    return outer && scopes.get(outer);
  };
  for (const node of within.flatMap((top) => top.all())) {
    const test = language.testAt(node);
    const helper = test ? undefined : language.functionAt(node);
    const outer = test || helper ? scopeAround(node) : undefined;
    const fullName = [outer?.fullName, (test ?? helper)?.name].filter(Boolean).join(language.separator);
    if (test?.body)
      scopes.set(node, {
        ...test,
        node,
        fullName,
        isHelper: Boolean(test.isSuite),
        skip: test.skip ?? outer?.skip,
        isOnly: test.isOnly || outer?.isOnly,
      });
    else if (helper && (!outer || outer.isSuite))
      scopes.set(node, { ...helper, node, fullName, isHelper: true, marks: [] });
  }
  const lastOf = new Map([...scopes.values()].map((scope) => [scope.fullName, scope]));
  const isHidden = (scope: Scope) => language.laterNameHides && lastOf.get(scope.fullName) !== scope;
  const only = [...scopes.values()].find(({ isOnly }) => isOnly)?.node;
  const marks = new Set([...scopes.values()].flatMap((scope) => scope.marks));
  const strengths = new Map<string, number>();
  const isSubtest = (node: SyntaxNode) => scopes.has(node) || language.isSubtest?.(node) === true;
  const read = (scope: Scope) => {
    const isOwn = (node: SyntaxNode) => !scopes.has(node) && (!marks.has(node) || scope.marks.includes(node));
    const strengthOf = (name: string) => (name === scope.name ? undefined : strengths.get(name));
    const skip = scope.isHelper
      ? scope.skip
      : only && !scope.isOnly
        ? only
        : (scope.skip ?? statementsOf(scope.body).find((statement) => isSkip(language, statement)));
    return caseOf(scope, skip, isSubtest, () => contentOf(language, scope, isOwn, code, { imported, strengthOf }));
  };
  // A helper may call one that comes later.
  const helpers = [...scopes.values()].filter(({ isHelper, isSuite }) => isHelper && !isSuite);
  for (const scope of [...helpers, ...helpers]) {
    const found = read(scope).assertions.map(({ strength, disabled }) =>
      disabled && disabled.how !== 'conditional' ? STRENGTH.NONE : strength,
    );
    strengths.set(scope.name, Math.max(STRENGTH.NONE, ...found));
  }
  const [root] = within;
  const top: Scope[] =
    root && !root.parent
      ? [{ node: root, body: root, name: '', fullName: '(the file)', marks: [], isHelper: true }]
      : [];
  return [...top, ...[...scopes.values()].filter((scope) => !isHidden(scope))]
    .map(read)
    .filter(
      (test) =>
        !test.isHelper ||
        test.assertions.length + test.rows.length > 0 ||
        strengths.has(test.ownName) ||
        test.ownName === '',
    );
}

type Content = Pick<TestCase, 'assertions' | 'rows' | 'tokens'>;

/** Most tests of an edited file are as they were, so what one holds is worked out only when it is asked for. */
function caseOf(
  scope: Scope,
  skip: SyntaxNode | undefined,
  isSubtest: (node: SyntaxNode) => boolean,
  make: () => Content,
): TestCase {
  const { node, body = node, marks, fullName, name, isHelper } = scope;
  let known: Content | undefined;
  const content = () => {
    known ??= make();
    return known;
  };
  const written = () => {
    const text = [...marks, body]
      .map((part) => part.text)
      .join(' ')
      .replace(/\s*?\n/g, '\n')
      .replace(/\n+/g, '\n');
    return text.replaceAll(/\n[ \t]*/.exec(text)?.[0] ?? '\n', '\n');
  };
  return {
    ...headOf(node),
    name: fullName,
    ownName: name,
    isHelper,
    skip: skip && {
      ...headOf(skip),
      isCertain: !/(skip|run)(if|unless)\((?!true)|skip: *(?!true|["'])\S/i.test(headOf(skip).text),
    },
    fingerprint: standsBetweenTests(scope)
      ? [...content().assertions, ...content().rows].map(({ key }) => key).join()
      : written(),
    pieces: () => [...marks, body].flatMap((part) => piecesOf(part, isSubtest)),
    get assertions() {
      return content().assertions;
    },
    get rows() {
      return content().rows;
    },
    get tokens() {
      return content().tokens;
    },
  };
}

/** A suite or a file stands only for what lies between its tests. */
const standsBetweenTests = ({ isSuite, node }: Scope) => isSuite || !node.parent;

function contentOf(
  language: Language,
  scope: Scope,
  isOwn: (node: SyntaxNode) => boolean,
  code: string,
  vocabulary: Vocabulary,
): Content {
  const { node, body = node, marks, isHelper } = scope;
  const assertions: Assertion[] = [];
  const nodes = [...marks, body].flatMap((top) => top.all(isOwn)).filter((inner) => inner === body || isOwn(inner));
  for (const inner of nodes) {
    const claims = claimsAt(
      language,
      inner,
      vocabulary,
      !isHelper && IF.test(inner.type) && inner.around(CLOSURE) === body.around(CLOSURE),
    );
    if (!claims) continue;
    const disabled = whyDisabled(language, inner, body);
    const shown = IF.test(inner.type) ? headOf(inner) : quoted(inner);
    for (const { tokens, ...check } of claims) {
      const calls = tokens.filter(
        (token, at) =>
          tokens[at + 1] === '(' &&
          isName(token) &&
          !/^(len|str|list|string|to_string|unwrap|toString|async|function)$/.test(token),
      );
      assertions.push({
        ...check,
        ...shown,
        key: `${check.strength} ${check.tolerance} ${tokens.join(' ')}`,
        literals: tokens.filter(isLiteral),
        calls,
        disabled,
        isMark: marks.includes(inner),
      });
    }
  }
  const rows = nodes.filter((inner) => isTable(inner, marks, code)).flatMap(({ children }) => children.map(rowOf));
  const tokens = standsBetweenTests(scope)
    ? [...assertions, ...rows].flatMap(({ key }) => tokensOf(key))
    : tokensOf([...marks, body].map(({ text }) => text).join(' '));
  return { assertions, rows, tokens: new Set(tokens.filter((token) => isName(token) || isLiteral(token))) };
}

function isSkip(language: Language, statement: SyntaxNode): boolean {
  const isAlways = IF.test(statement.type) && /^\W*true\W*$|\bCI\b/i.test(statement.field('condition')?.text ?? '');
  return (isAlways ? statementsOf(statement.field('consequence')) : [statement]).some(({ text }) =>
    language.skip.test(text),
  );
}

function claimsAt(
  language: Language,
  node: SyntaxNode,
  vocabulary: Vocabulary,
  isInTest: boolean,
): Claim[] | undefined {
  const { type, parent, fieldName } = node;
  if (IF.test(type)) {
    // In a helper or a fake, an ordinary error is a part of its job.
    const isFailure = (text: string) =>
      language.failure.test(text) && (isInTest || !/^(throw|raise|panic)(?!.*Assert)/.test(text));
    const fails = (branch: SyntaxNode | undefined) =>
      statementsOf(branch?.type === 'else_clause' ? branch.children.at(-1) : branch).some(
        (statement) => !IF.test(statement.type) && isFailure(statement.text),
      );
    const isNegated = fails(node.field('consequence'));
    if (!isNegated && !fails(node.field('alternative'))) return undefined;
    const [condition, start] = [
      tokensOf(node.field('condition')?.text ?? ''),
      tokensOf(node.field('initializer')?.text ?? ''),
    ];
    return claimsOf(condition, isNegated).map((found) => ({ ...found, tokens: [...start, ...found.tokens] }));
  }
  const isInChain =
    /^(function|object|operand)$/.test(fieldName ?? '') ||
    (fieldName === 'value' && parent?.type === 'field_expression');
  const isChain =
    !isInChain && (CALL.test(type) || (type === 'member_expression' && parent?.type === 'expression_statement'));
  if (isChain && language.failure.test(node.text)) {
    // In a `try`, it says that the line before must throw.
    return node.parent?.parent?.parent?.type === 'try_statement'
      ? [{ strength: STRENGTH.TRUTHY, subjects: ['(an error)'], tokens: [] }]
      : undefined;
  }
  return isChain ? assertedBy(chainOf(node), language.isCompiled, vocabulary) : language.claimsAt?.(node);
}
