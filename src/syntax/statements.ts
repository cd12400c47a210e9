// What the five grammars call alike.
import type { Quoted } from '../core/strength/source.js';
import { shorten } from '../core/text.js';
import type { SyntaxNode } from './tree.js';

export const IF = /^if_(statement|expression)$/;
export const BLOCK = /^(block|statement_block|statement_list)$/;
export const ASSERTS = /assert|expect|check|verify|fail|raise|throw|require\.|\b(t|it|test)[.(]|\bis\./i;
export const CLOSURE = /function|lambda|closure|func_literal/;

export const quoted = (node: SyntaxNode): Quoted => ({
  line: node.line,
  endLine: node.lineAt(node.end),
  text: shorten(node.text.slice(0, 2000).replace(/\s+/g, ' ').trim(), 200),
});
export const headOf = (node: SyntaxNode): Quoted => ({
  line: node.line,
  text: shorten(node.text.split('\n', 1)[0]?.trim() ?? '', 200),
});

export const statementsOf = (node: SyntaxNode | undefined): SyntaxNode[] =>
  node && BLOCK.test(node.type)
    ? node.children.flatMap((child) => (child.type === 'statement_list' ? child.children : child))
    : node
      ? [node]
      : [];
