import type { Mutant } from '../core/strength/source.js';
import { CALL } from './assertions.js';
import type { Language } from './language.js';
import { IF } from './statements.js';
import type { SyntaxNode } from './tree.js';

// biome-ignore format: a table
const OPPOSITES: Record<string, string> = {
  '==': '!=', '!=': '==', '===': '!==', '!==': '===', '<': '>=', '<=': '>', '>': '<=', '>=': '<',
  '&&': '||', '||': '&&', and: 'or', or: 'and', '+': '-', '-': '+', '*': '/', '/': '*', '%': '*', '//': '*',
  '+=': '-=', '-=': '+=', '*=': '/=', true: 'false', false: 'true', True: 'False', False: 'True',
};

/** No test should have to pin these down. */
const MESSAGE =
  /^(throw|raise|console\.|(\w+\.)*_?(log(ger|ging)?|LOG\w*|warnings|slog|tracing)(\.|::)|(debug|info|warn|trace|error|e?print(ln|f)?|panic|assert\w*|debug_assert\w*)!?\(|fmt\.(F?[pP]rint|Errorf)|errors\.New|System\.(out|err)|new \w*(Error|Exception))/;
const NOT_RUN =
  /^(type|import|decorator|annotation|attribute_item|literal_type|default_parameter|typed_default_parameter|enum_)|_type$/;

/** For each line, the best come first: a condition, then an operator, then a call, then a constant. */
export function mutantsIn(language: Language, root: SyntaxNode, isTest: (node: SyntaxNode) => boolean): Mutant[] {
  const isMessage = (node: SyntaxNode) =>
    (CALL.test(node.type) || /^(throw|raise|new|object_creation)_/.test(node.type)) &&
    MESSAGE.test(node.text.slice(0, 60));
  const isLeftAlone = (node: SyntaxNode) => isTest(node) || NOT_RUN.test(node.type) || isMessage(node);
  const ranked: Mutant[][] = [[], [], [], []];
  const add = (rank: number, { start, end, line }: SyntaxNode, text: string) =>
    ranked[rank]?.push({ start, end, line, text });
  for (const node of root.all((inner) => !isLeftAlone(inner))) {
    const { type, parent, fieldName } = node;
    if (
      fieldName === 'condition' &&
      parent &&
      (IF.test(parent.type) || /^(elif_clause|ternary_expression)$/.test(parent.type))
    ) {
      const inner = type === 'parenthesized_expression' ? (node.children[0] ?? node) : node;
      const onlyLogs = parent
        .field('consequence')
        ?.all((child) => !isMessage(child))
        .every((child) => !/^(throw|raise|return)|identifier$/.test(child.type));
      if (
        !/^let_|\blet\b|instanceof \w+ \w|TYPE_CHECKING|__name__/.test(inner.type + inner.text) &&
        !inner.text.includes('\n') &&
        (!onlyLogs || parent.type === 'ternary_expression')
      )
        add(0, inner, language.not(inner.text));
    } else if (fieldName?.startsWith('operator') && !parent?.type.includes('unary') && Object.hasOwn(OPPOSITES, type)) {
      if (!(/^[+%]/.test(type) && /["'`]/.test(parent?.text ?? ''))) add(1, node, `${OPPOSITES[type]}`);
    } else if (
      type === 'expression_statement' &&
      CALL.test(node.children[0]?.type ?? '') &&
      parent?.parent &&
      !isMessage(node.children[0] as SyntaxNode)
    ) {
      if (!/\n|^(super|this)\(/.test(node.text)) add(2, node, language.emptyStatement);
    } else if (/^(true|false|boolean_literal)$/.test(type)) add(3, node, `${OPPOSITES[node.text]}`);
    else if (
      /^(number|integer|int_literal|integer_literal|decimal_integer_literal)$/.test(type) &&
      /^(0|[1-9]\d{0,8})$/.test(node.text) &&
      /return|binary|comparison/.test(parent?.type ?? '')
    )
      add(3, node, `${Number(node.text) + 1}`);
  }
  return ranked.flat();
}
