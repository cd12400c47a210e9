import { type Row, withReplacements } from '../core/strength/source.js';
import { ASSERTS, CLOSURE, quoted } from './statements.js';
import { isLiteral, tokensOf } from './tokens.js';
import type { SyntaxNode } from './tree.js';

const LIST = /^(array|list|array_expression|literal_value|array_initializer|element_value_array_initializer|tuple)$/;

/** A list that a test goes through, row by row. */
export function isTable(node: SyntaxNode, marks: SyntaxNode[], code: string): boolean {
  const isStream = node.type === 'argument_list' && /^Stream\.of\(/.test(node.parent?.text ?? '');
  if (!LIST.test(node.type) && !isStream) return false;
  const holder = /^(composite_literal|reference_expression|as_expression|array_creation_expression|expression_list)$/;
  let [value, owner] = [node, node.parent];
  while (owner && holder.test(owner.type)) [value, owner] = [owner, owner.parent];
  if (isStream || !owner) return isStream;
  if (/^(for_|range_clause|enhanced_for)/.test(owner.type))
    return (
      (value.fieldName === 'right' || value.fieldName === 'value') &&
      (owner.type === 'for_in_clause' ||
        ASSERTS.test((owner.type === 'range_clause' ? owner.parent : owner)?.text ?? ''))
    );
  const mark = marks.find(({ start, end }) => start <= node.start && node.end <= end);
  // Where a mark has several arguments, the first names the columns.
  if (mark)
    return (
      /^[^(]*(parametrize|each|for|Source|expand)\(/.test(mark.text) &&
      !node.around(LIST) &&
      owner.type !== 'keyword_argument' &&
      !(owner.children[0] === value && owner.children.length > 1)
    );
  if (/^(forEach|map)$/.test(owner.field('property')?.text ?? '')) return true;
  const name = /declar|^assignment$|var_spec|_item$/.test(owner.type)
    ? /^\w+$/.exec(owner.field('name', 'left', 'pattern')?.text ?? '')?.[0]
    : undefined;
  const scope = node.around(CLOSURE)?.text ?? code;
  return (
    name !== undefined &&
    new RegExp(
      String.raw`\bfor\b[^\n]*(\b(in|of|range)|:) +&?${name}\b|\b${name}\.(forEach|iter)\(|\b(each|parametrize)\([^)]*\b${name}\b`,
    ).test(scope)
  );
}

export function rowOf(node: SyntaxNode): Row {
  const tokens = tokensOf(node.text);
  return { ...quoted(node), key: tokens.join(' '), literals: tokens.filter(isLiteral) };
}

/** Wider than `isTable`, since a run must bear out a new row. But what an assertion compares is no table. */
function mayBeRow({ parent: list }: SyntaxNode): boolean {
  if (!list || !(LIST.test(list.type) || /^(object|dictionary|set)$/.test(list.type))) return false;
  const statement = list.around(/(statement|declaration|^decorator|^annotation)$/);
  return !/^(assert|if)\b|\b(assert|expect|require)[\w.]*!?\(/.test(
    statement?.text.slice(0, list.start - statement.start) ?? '',
  );
}

/** A table that is written as text, with a row on each line. */
const isTextTable = ({ type, parent }: SyntaxNode) =>
  /^(template_string|string_literal)$/.test(type) && /^([\w.]+\.each`|textBlock\b)/.test(parent?.text ?? '');

/** What lies around a node's rows and subtests, and then each of those. */
export function piecesOf(node: SyntaxNode, isSubtest: (node: SyntaxNode) => boolean): string[] {
  if (isTextTable(node)) return node.text.split('\n').map((line) => line.replace(/ +/g, ' '));
  const isPiece = (inner: SyntaxNode) => inner !== node && (mayBeRow(inner) || isTextTable(inner) || isSubtest(inner));
  const nodes = node.all((inner) => !isPiece(inner));
  const pieces = nodes.filter(isPiece);
  const gaps = pieces.map(({ start, end }) => ({ start: start - node.start, end: end - node.start, text: ' ' }));
  // Python has no token for a block's end.
  const ends = nodes
    .filter(({ type }) => type === 'block')
    .map(({ end }) => ({ start: end - node.start, end: end - node.start, text: '}' }));
  const around = tokensOf(withReplacements(node.text, [...gaps, ...ends])).filter(
    (token) => token !== ',' && token !== 'await',
  );
  return [around.join(' '), ...pieces.flatMap((one) => (mayBeRow(one) ? rowOf(one).key : piecesOf(one, isSubtest)))];
}
