// How much a condition or a comparison pins down.
import { type Check, STRENGTH } from '../core/strength/source.js';
import { isLiteral, isPlainValue, lastCallOf, split, withoutParentheses } from './tokens.js';

const { NONE, INCIDENTAL, EXISTS, TRUTHY, PARTIAL, EXACT } = STRENGTH;

/** With the tokens that it was made from, which leave a message out. */
export interface Claim extends Check {
  tokens: string[];
}

export function claim(strength: number, sides: string[][], more?: Partial<Check>): Claim {
  const open = sides
    .filter((side) => !isPlainValue(side))
    .map((side) => side.filter((token) => !/^(await|&)$/.test(token)).join(' '));
  const isIdle = sides.length > 0 && !more?.helper && (open.length === 0 || (open.length === 2 && open[0] === open[1]));
  return {
    strength: isIdle ? NONE : strength,
    subjects: open,
    tokens: sides.flatMap((side) => [...side, ',']),
    ...more,
  };
}

const WILDCARD = /\bexpect \. (any|anything|\w+Containing|stringMatching)\b|\bANY\b|\bAnything\b/;
const isError = (side: string[]) => /^\w*[eE]rr(or)?\d?$/.test(side.join(' '));
const isNothing = (side: string[]) => /^(null|undefined|none|nil)$/i.test(side.join(' '));

/** The number in a named argument, or in a call such as `within(0.1)`. */
export function numberAfter(tokens: string[], name: RegExp): number | undefined {
  const at = tokens.findIndex((token) => name.test(token));
  const value = at < 0 ? undefined : tokens.slice(at + 1, at + 3).find(isLiteral);
  return value === undefined ? undefined : Number(value);
}

export function equality(a: string[], b: string[], isNegated: boolean): Claim[] {
  const [subject, other] = isPlainValue(a) ? [b, a] : [a, b];
  if (/^(true|false)$/i.test(other.join(' '))) return claimsOf(subject, /false/i.test(other.join()) !== isNegated);
  if (isError(subject) && isNothing(other)) return [claim(isNegated ? TRUTHY : INCIDENTAL, [subject])];
  if (isNegated) return [claim(isNothing(other) || /^(""|0|\[ \])$/.test(other.join(' ')) ? EXISTS : TRUTHY, [a, b])];
  const call = lastCallOf(subject);
  if (subject[0] === 'typeof' || /^(type|TypeOf|getClass)$/.test(call?.name ?? ''))
    return [claim(EXISTS, [call?.args[0] ?? subject.slice(1), other])];
  const approx = [a, b].map(lastCallOf).find((found) => found?.name === 'approx');
  if (approx) {
    const tolerance = numberAfter(approx.args.slice(1).flat(), /^(abs|rel)$/) ?? Number(approx.args[1]?.[0] ?? 1e-6);
    return [claim(EXACT, [a.includes('approx') ? b : a, approx.args[0] ?? []], { tolerance })];
  }
  const whole = measuredIn(subject);
  if (whole) return [claim(other.join() === '0' ? EXACT : PARTIAL, [whole, other])];
  return [claim(WILDCARD.test([...a, ...b].join(' ')) ? PARTIAL : EXACT, [a, b])];
}

/** The thing whose length this is. */
function measuredIn(side: string[]): string[] | undefined {
  const call = lastCallOf(side);
  if (call && /^(len|size|length|count)$/.test(call.name))
    return call.receiver.length > 0 ? (call.args.length === 0 ? call.receiver : undefined) : call.args[0];
  return /^(length|size)$/.test(side.at(-1) ?? '') && side.at(-2) === '.' ? side.slice(0, -2) : undefined;
}

const EQUALS = /^(equals?|deep_?equal|isDeepStrictEqual|eq|is|array_equal|Is|contentEquals)$/i;
const LOOKS_INSIDE =
  /contain|includes|^(starts|ends)_?with$|^has(Prefix|Suffix)?$|^test$|match|^search$|^allclose$|^isclose$/i;
const LOOKS_AT_KIND = /^(isinstance|callable|hasattr|isArray|is_some|is_ok|isPresent|nonNull)$/;

/** What must hold for this condition to be true, or with `isNegated`, to be false. */
export function claimsOf(condition: string[], isNegated = false): Claim[] {
  const tokens = withoutParentheses(condition);
  for (const [operator, isAll] of [
    [/^(\|\||or)$/, isNegated],
    [/^(&&|and)$/, !isNegated],
  ] as const) {
    const { parts } = split(tokens, operator);
    if (parts.length === 1) continue;
    const claims = parts.flatMap((part) => claimsOf(part, isNegated));
    // Any one of them is enough, so together they say less than each.
    const weakest = Math.min(...claims.map(({ strength }) => strength), PARTIAL);
    return isAll ? claims : [{ strength: weakest, subjects: claims.flatMap(({ subjects }) => subjects), tokens }];
  }
  if (tokens[0] === 'not') return claimsOf(tokens.slice(1), !isNegated);
  const {
    parts: [left = [], right = []],
    found: [operator = ''],
  } = split(tokens, /^([=!]==?|[<>]=?|is|in|instanceof)$/);
  if (/^([=!]==?|is)$/.test(operator) && left.at(-1) !== '.') {
    const isNot = right[0] === 'not';
    return equality(left, right.slice(Number(isNot)), (operator.startsWith('!') || isNot) !== isNegated);
  }
  if (operator === 'instanceof') return [claim(EXISTS, [left])];
  if (operator === 'in') return [claim(PARTIAL, [left.filter((token) => token !== 'not'), right])];
  if (/^[<>]/.test(operator) && left.at(-1) !== '::')
    return [bound(left, right, operator.startsWith('<') !== isNegated)];
  if (tokens[0] === '!') return claimsOf(tokens.slice(1), !isNegated);

  const { name = '', receiver = [], args = [] } = lastCallOf(tokens) ?? {};
  const [first = [], second = []] = args.length > 1 ? args : [receiver, ...args];
  if (EQUALS.test(name)) return equality(first, second, isNegated);
  if (/^is_?(empty|none)$/i.test(name)) return [claim(isNegated ? EXISTS : EXACT, [receiver])];
  if (LOOKS_AT_KIND.test(name)) return [claim(isNegated ? TRUTHY : EXISTS, [args[0] ?? receiver])];
  if (LOOKS_INSIDE.test(name)) return [claim(PARTIAL, [first, second])];
  if (isError(tokens) && isNegated) return [claim(INCIDENTAL, [tokens])];
  // Few values are false, so that says more than being true does. A call is a yes or a no.
  return [claim(isNegated && name === '' ? EXACT : TRUTHY, [tokens])];
}

function bound(left: string[], right: string[], isUpper: boolean): Claim {
  const call = lastCallOf(left);
  const [limit] = right.length === 1 && isLiteral(right[0] ?? '') ? right : [];
  if (/^abs$/i.test(call?.name ?? '') && isUpper && limit) {
    const difference = withoutParentheses(call?.args[0] ?? call?.receiver ?? []);
    return claim(EXACT, split(difference, /^-$/).parts, { tolerance: Number(limit) });
  }
  return claim(limit === '0' && !isUpper ? EXISTS : PARTIAL, [measuredIn(left) ?? left, right], {
    reach: limit === undefined ? undefined : Number(limit) * (isUpper ? 1 : -1),
  });
}
