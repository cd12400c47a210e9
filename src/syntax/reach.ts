// Whether an assertion can still fail its test.
import type { Assertion } from '../core/strength/source.js';
import { ABOUT_PLATFORM, type Language } from './language.js';
import { ASSERTS, BLOCK, headOf, IF, quoted, statementsOf } from './statements.js';
import { isLiteral, tokensOf } from './tokens.js';
import type { SyntaxNode } from './tree.js';

const HANDLER = /^(catch|except)_clause$/;

export function whyDisabled(language: Language, assertion: SyntaxNode, body: SyntaxNode): Assertion['disabled'] {
  for (let node = assertion; node !== body && node.parent; node = node.parent) {
    const { parent, fieldName } = node;
    const isSwallowing = (handler: SyntaxNode) =>
      HANDLER.test(handler.type) &&
      !/^(except\s+|catch\s*\((final )?)(?!\(?(Base)?Exception\b|Assertion|Throwable\b|Error\b)[A-Z]/.test(
        handler.text,
      ) &&
      !(language.isCompiled && /^catch\s*\((final )?Exception\b/.test(handler.text)) &&
      !/\b(throw|raise|fail|assert\w*|expect|reject|done)\b|\bt \./.test(
        tokensOf(handler.children.at(-1)?.text ?? '')
          .filter((token) => !isLiteral(token))
          .join(' '),
      );
    const handler =
      parent.type === 'try_statement' && fieldName === 'body' ? parent.children.find(isSwallowing) : undefined;
    if (handler) return { how: 'swallowed', ...quoted(handler) };
    if (
      parent.type === 'with_statement' &&
      fieldName === 'body' &&
      /^with [\w.]*suppress\((Assertion|Exception|BaseExc)/.test(parent.text)
    )
      return { how: 'swallowed', ...headOf(parent) };
    const condition =
      IF.test(parent.type) && fieldName === 'consequence' && !ASSERTS.test(parent.field('alternative')?.text ?? '')
        ? parent.field('condition')?.text
        : undefined;
    if (condition !== undefined && !ABOUT_PLATFORM.test(condition))
      return { how: /^\W*(false|0)\W*$/i.test(condition) ? 'unreached' : 'conditional', ...headOf(parent) };
    const exit = BLOCK.test(parent.type)
      ? parent.children.find((statement) => statement.start < node.start && leavesEarly(language, statement))
      : undefined;
    if (exit)
      return {
        how: IF.test((exit.children[0] ?? exit).type) || IF.test(exit.type) ? 'conditional' : 'unreached',
        ...headOf(exit),
      };
  }
  return undefined;
}

function leavesEarly(language: Language, statement: SyntaxNode): boolean {
  const isExit = ({ text }: SyntaxNode) =>
    /^(return( (Ok\(\(\)\)|None|[tT]rue|[fF]alse|null|undefined|0))?|continue)\s*;?\s*$/.test(text);
  const inner = statement.type === 'expression_statement' ? (statement.children[0] ?? statement) : statement;
  if (!IF.test(inner.type)) return inner.children.length < 3 && isExit(inner);
  const inside = statementsOf(inner.field('consequence'));
  return (
    inside.length === 1 &&
    inside.every((only) => isExit(only) || language.skip.test(only.text)) &&
    !ABOUT_PLATFORM.test(inner.field('condition')?.text ?? '')
  );
}
