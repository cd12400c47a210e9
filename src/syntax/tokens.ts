// Expressions as text. The five languages write literals, brackets and comparisons much alike.

const TOKEN =
  /"""[\s\S]*?"""|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|\d[\d_]*(?:\.\d+)?(?:e[-+]?\d+)?\w*|[\p{L}_$][\p{L}\d_$]*|[=!]==?|[<>]=|&&|\|\||=>|->|::|\S/gu;
const CONSTANT = /^(true|false|null|undefined|none|nil|nan)$/i;

/** Strings get one kind of quote, and numbers one spelling. Trailing commas and semicolons go. */
export function tokensOf(text: string): string[] {
  const tokens = text.match(TOKEN) ?? [];
  return tokens.flatMap((token, at) => {
    if (token.length > 1 && /^[a-z]/i.test(token)) return token;
    const next = tokens[at + 1] ?? '';
    if (token === ';' || (token === ',' && /^[)\]}]?$/.test(next)) || (/^[bru]$/.test(token) && /^["']./.test(next)))
      return [];
    if (/^["'`]./s.test(token)) return `"${token.slice(1, -1).replace(/\\(?=["'`])/g, '')}"`;
    return /^\d/.test(token)
      ? `${Number.parseFloat(/^0[xob]/i.test(token) ? `${Number(token)}` : token.replaceAll('_', ''))}`
      : token;
  });
}

export const isLiteral = (token: string) => /^(".|\d)/s.test(token);
export const isName = (token: string) => /^[\p{L}_$]/u.test(token) && !CONSTANT.test(token);

/** It names nothing but the keys of an object. */
export const isPlainValue = (tokens: string[]) =>
  tokens.every(
    (token, at) =>
      !isName(token) || tokens[at + 1] === ':' || /^(vec|Some|Ok|new|to_string|to_owned|into)$/.test(token),
  );

/** Splits at those of the separators that are outside all brackets. Gives the parts, and the separators found. */
export function split(tokens: string[], separator: RegExp): { parts: string[][]; found: string[] } {
  const [parts, found]: [string[][], string[]] = [[[]], []];
  let depth = 0;
  for (const token of tokens) {
    if (/^[)\]}]$/.test(token)) depth--;
    if (depth === 0 && separator.test(token)) {
      parts.push([]);
      found.push(token);
    } else parts.at(-1)?.push(token);
    if (/^[([{]$/.test(token)) depth++;
  }
  return { parts, found };
}

export function withoutParentheses(tokens: string[]): string[] {
  let depth = 0;
  const closesAt = tokens.findIndex((token) => {
    depth += Number(/^[([{]$/.test(token)) - Number(/^[)\]}]$/.test(token));
    return depth === 0;
  });
  return tokens[0] === '(' && closesAt === tokens.length - 1 ? withoutParentheses(tokens.slice(1, -1)) : tokens;
}

/** For an expression that ends in a call: the function's name, what comes before it, and the arguments. */
export function lastCallOf(tokens: string[]): { name: string; receiver: string[]; args: string[][] } | undefined {
  let depth = 0;
  const opensAt = tokens.findLastIndex((token) => {
    depth += Number(/^[)\]}]$/.test(token)) - Number(/^[([{]$/.test(token));
    return depth === 0;
  });
  const nameAt = opensAt - (tokens[opensAt - 1] === '!' ? 2 : 1);
  const name = tokens[nameAt] ?? '';
  if (tokens.at(-1) !== ')' || !isName(name)) return undefined;
  const args = split(tokens.slice(opensAt + 1, -1), /^,$/).parts.filter((arg) => arg.length > 0);
  return { name, receiver: tokens.slice(0, Math.max(0, nameAt - 1)), args };
}
