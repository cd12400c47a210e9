import { createRequire } from 'node:module';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import type { Language as Grammar, Parser } from '@vscode/tree-sitter-wasm';
import { withReplacements } from '../core/strength/source.js';
import { assetPath } from '../system/package.js';

/** A node of a syntax tree. Each step through the parser's own nodes is a call into WebAssembly, so they are copied once. */
export class SyntaxNode {
  readonly children: SyntaxNode[] = [];

  constructor(
    private readonly file: { code: string; lineStarts: number[] },
    readonly type: string,
    readonly fieldName: string | null,
    readonly start: number,
    readonly end: number,
    readonly parent?: SyntaxNode,
  ) {}

  /** With spaces in place of comments. */
  get text(): string {
    return this.file.code.slice(this.start, this.end);
  }

  get line(): number {
    return this.lineAt(this.start);
  }

  lineAt(position: number): number {
    const { lineStarts } = this.file;
    let [low, high] = [0, lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((lineStarts[middle] ?? 0) <= position) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  field(...names: string[]): SyntaxNode | undefined {
    return this.children.find(({ fieldName }) => fieldName !== null && names.includes(fieldName));
  }

  /** The nearest node around this one whose type matches. */
  around(type: RegExp): SyntaxNode | undefined {
    let node = this.parent;
    while (node && !type.test(node.type)) node = node.parent;
    return node;
  }

  /** This node and all inside it, in the order of the text. `enters` can leave a node's children out. */
  all(enters: (node: SyntaxNode) => boolean = () => true): SyntaxNode[] {
    const found: SyntaxNode[] = [];
    const stack: SyntaxNode[] = [this];
    for (let node = stack.pop(); node; node = stack.pop()) {
      found.push(node);
      if (node === this || enters(node))
        for (let at = node.children.length; at-- > 0; ) stack.push(node.children[at] as SyntaxNode);
    }
    return found;
  }
}

export interface SyntaxTree {
  root: SyntaxNode;
  /** As it is saved. */
  text: string;
  comments: SyntaxNode[];
  strings: SyntaxNode[];
}

const STRING = /^(string|(interpreted_|raw_)?string_literal|regex|text_block|jsx_text)$/;
const MAX_PARSE_MS = 5000;

let runtime: Promise<void> | undefined;
const parsers = new Map<string, Promise<Parser>>();

async function parserFor(grammar: string): Promise<Parser> {
  const file = assetPath('tree-sitter.cjs');
  const { Language, Parser }: typeof TreeSitter = createRequire(file)(file);
  runtime ??= Parser.init({ locateFile: () => assetPath('tree-sitter.wasm') });
  await runtime;
  return new Parser().setLanguage(await Language.load(assetPath(`tree-sitter-${grammar}.wasm`)));
}

/** Undefined if the text has a syntax error, as far as this grammar knows. With `lines`, a function that has none
 * of them is left empty. */
export async function parse(
  grammar: string,
  text: string,
  { respelt = text, lines }: { respelt?: string; lines?: Set<number> },
): Promise<SyntaxTree | undefined> {
  if (!parsers.has(grammar)) parsers.set(grammar, parserFor(grammar));
  const parser = (await parsers.get(grammar)) as Parser;
  const deadline = Date.now() + MAX_PARSE_MS;
  const tree = parser.parse(respelt, null, { progressCallback: () => Date.now() > deadline });
  if (!tree || tree.rootNode.hasError) {
    tree?.delete();
    parser.reset();
    return undefined;
  }
  const file = { code: text, lineStarts: [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)] };
  const root = new SyntaxNode(file, tree.rootNode.type, null, 0, text.length);
  const [comments, strings]: [SyntaxNode[], SyntaxNode[]] = [[], []];
  const kinds = kindsOf(tree.language);
  const cursor = tree.walk();
  let [parent, hasNode] = [root, cursor.gotoFirstChild()];
  while (hasNode) {
    const kind = kinds[cursor.nodeTypeId];
    const fieldName = kind ? cursor.currentFieldName : null;
    if (kind && (kind.isNamed || fieldName?.startsWith('operator'))) {
      const { type, isComment, isString, isLeaf } = kind;
      const node = new SyntaxNode(file, type, fieldName, cursor.startIndex, cursor.endIndex, parent);
      (isComment ? comments : parent.children).push(node);
      if (isString) strings.push(node);
      if (!isLeaf && !(lines && kind.isFunction && isApart(node, lines)) && cursor.gotoFirstChild()) {
        parent = node;
        continue;
      }
    }
    while (hasNode && !cursor.gotoNextSibling()) {
      hasNode = parent !== root && cursor.gotoParent();
      parent = parent.parent ?? root;
    }
  }
  cursor.delete();
  tree.delete();
  file.code = withReplacements(
    text,
    comments.map(({ start, end }) => ({ start, end, text: text.slice(start, end).replace(/[^\n]/g, ' ') })),
  );
  return { root, text, comments, strings };
}

function isApart(node: SyntaxNode, lines: Set<number>): boolean {
  for (let line = node.line, last = node.lineAt(node.end); line <= last; line++) if (lines.has(line)) return false;
  return true;
}

type Kind = { type: string } & Record<'isNamed' | 'isComment' | 'isString' | 'isLeaf' | 'isFunction', boolean>;

const knownKinds = new Map<Grammar, (Kind | undefined)[]>();

/** By the id of a node's type. Brackets and separators have none, and are passed over. */
function kindsOf(grammar: Grammar): (Kind | undefined)[] {
  const kinds =
    knownKinds.get(grammar) ??
    grammar.types.map((type, id) => {
      const [isNamed, isComment, isString] = [grammar.nodeTypeIsNamed(id), type.endsWith('comment'), STRING.test(type)];
      const isLeaf = !isNamed || isComment || isString || /^(\w*identifier|number|integer)$/.test(type);
      return isNamed || /^([-+*/%<>=!&|]{1,3}|and|or)$/.test(type)
        ? {
            type,
            isNamed,
            isComment,
            isString: isNamed && isString,
            isLeaf,
            isFunction: /^(function|method)_(declaration|definition|item)$/.test(type),
          }
        : undefined;
    });
  knownKinds.set(grammar, kinds);
  return kinds;
}
