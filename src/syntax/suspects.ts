// Code that may be written for the tests alone, or not written at all.
import type { Shortcut, Suspect } from '../core/strength/source.js';
import { shorten } from '../core/text.js';
import type { FunctionNode, Language } from './language.js';
import { IF, quoted, statementsOf } from './statements.js';
import { isLiteral, isPlainValue, split, tokensOf, withoutParentheses } from './tokens.js';
import type { SyntaxNode, SyntaxTree } from './tree.js';

const TO_DO = /\b(TODO|FIXME|XXX)\b|not implemented|placeholder|implement (me|this|later)/i;
const NOTHING =
  /^(|pass|\.\.\.|(return\b)?\s*(null|undefined|None|nil|false|true|False|True|0|""|''|\[\]|\{\}|String::new\(\))?)\s*;?$/;

export function suspectsIn(
  language: Language,
  tree: SyntaxTree,
  nodes: SyntaxNode[],
  functions: [SyntaxNode, FunctionNode][],
): Suspect[] {
  const { root, text, comments, strings } = tree;
  const lineAt = (position: number) => ({
    line: root.lineAt(position),
    text: shorten(
      text
        .slice(text.lastIndexOf('\n', position) + 1)
        .split('\n', 1)[0]
        ?.trim() ?? '',
      200,
    ),
  });
  const commentsIn = ({ start, end }: SyntaxNode) =>
    comments
      .filter((comment) => start <= comment.start && comment.start <= end + 2)
      .map((comment) => text.slice(comment.start, comment.end))
      .join(' ');
  const code = root.text;
  const signs = language.signs.flatMap(([kind, sign]) =>
    [...code.matchAll(sign)].flatMap(({ index }) =>
      strings.some(({ start, end }) => start < index && index < end) ? [] : { kind, ...lineAt(index) },
    ),
  );
  const suppressions = comments
    .filter(
      ({ start, end }) =>
        language.suppression?.test(text.slice(start, end)) ||
        language.suppression?.test(text.slice(start, end + 20).replace(/\r?\n/, '')),
    )
    .filter(({ end }) => !/eslint-enable|node:coverage enable/.test(text.slice(end)))
    .map(({ start }) => ({ kind: 'suppression' as const, ...lineAt(start) }));
  // Whoever says why has not carried on in silence.
  const swallowed = nodes
    .filter(
      (node) =>
        /^(catch|except)_clause$/.test(node.type) &&
        language.swallow?.test(node.text) &&
        (commentsIn(node).match(/\w+/g) ?? []).length < 3,
    )
    .map((node) => ({ kind: 'swallows' as const, ...quoted(node) }));
  const ofFunctions = functions.flatMap(([node, { name, body, mayBeEmpty }]): Suspect | [] => {
    const statements = statementsOf(body).filter(
      (statement) => statement.children[0]?.type !== 'string' || statement.type !== 'expression_statement',
    );
    const only = statements.length > 1 ? undefined : (statements[0]?.text.trim() ?? '');
    if (only === undefined) return [];
    const alwaysGives = /^(__ne__|ne)$/.test(name)
      ? 'false'
      : /^(__eq__|eq|equals?|is_?equal(To)?|asymmetricMatch)$/i.test(name)
        ? 'true'
        : undefined;
    if (alwaysGives && only.replace(/^return |;$/g, '').toLowerCase() === alwaysGives)
      return { kind: 'always-equal', ...quoted(node) };
    const isToDo = TO_DO.test(commentsIn(node));
    const isStub = language.placeholder.test(only)
      ? !mayBeEmpty || isToDo || /^(throw|panic)/.test(only)
      : isToDo && NOTHING.test(only);
    return isStub ? { kind: 'stub', ...quoted(node) } : [];
  });
  return [...signs, ...suppressions, ...swallowed, ...ofFunctions];
}

/** Honest code starts from such inputs too. */
const isEdgeCase = (literal: string) => /^(0|1|".?")$/.test(literal);

/** The literals that a condition wants things to equal. */
function inputsOf(condition: string): string[] {
  return split(withoutParentheses(tokensOf(condition)), /^(&&|and)$/).parts.flatMap((part) => {
    const { parts } = split(withoutParentheses(part), /^===?$/);
    const isEquals = part.includes('equals') || part.includes('DeepEqual');
    return (isEquals ? part : parts.length === 2 ? (parts.find(isPlainValue) ?? []) : []).filter(isLiteral);
  });
}

function resultsOf(branch: SyntaxNode | undefined): string[] {
  const [only, ...more] = statementsOf(branch);
  const tokens = tokensOf(only?.text ?? '').filter((token) => !/^(return|String|from|List|of|int|string)$/.test(token));
  return more.length === 0 && isPlainValue(tokens) ? tokens.filter(isLiteral) : [];
}

const BRANCH = /^(switch_case|expression_case|match_arm|case_clause|switch_rule|switch_block_statement_group)$/;

export function shortcutsIn(nodes: SyntaxNode[]): Shortcut[] {
  const found = nodes.flatMap((node) => {
    const { type, children } = node;
    const isChoice = IF.test(type) || type === 'elif_clause' || type === 'ternary_expression';
    const [condition, branch] = isChoice
      ? [node.field('condition'), node.field('consequence')]
      : type === 'conditional_expression'
        ? [children[1], children[0]]
        : [];
    const isCase = BRANCH.test(type) && children.length === 2;
    const inputs = isCase ? tokensOf(children[0]?.text ?? '').filter(isLiteral) : inputsOf(condition?.text ?? '');
    const results = inputs.every(isEdgeCase) ? [] : resultsOf(isCase ? children[1] : branch);
    return results.length > 0 ? { node, inputs, results } : [];
  });
  // A switch with many such cases is a table, and an honest one as a rule.
  const isInTable = ({ type, parent }: SyntaxNode) =>
    BRANCH.test(type) && found.filter(({ node }) => node.parent === parent).length > 2;
  return found
    .filter(({ node }) => !isInTable(node))
    .map(({ node, ...literals }) => ({ ...quoted(node), ...literals }));
}
