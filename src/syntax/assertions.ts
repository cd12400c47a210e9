// The assertion libraries. Their names differ in spelling far more than in meaning, so one vocabulary reads them all.
import { STRENGTH } from '../core/strength/source.js';
import { type Claim, claim, claimsOf, equality, numberAfter } from './conditions.js';
import { isLiteral, isName, split, tokensOf } from './tokens.js';
import type { SyntaxNode } from './tree.js';

const { NONE, INCIDENTAL, EXISTS, TRUTHY, PARTIAL, EXACT } = STRENGTH;

/** One step of `expect(a).not.toBe(b)`. */
export interface Link {
  name: string;
  /** Absent unless it is called. */
  args?: SyntaxNode;
}

export const CALL = /^(call|call_expression|method_invocation|macro_invocation)$/;
const MEMBER = /^(member_expression|attribute|selector_expression|field_expression|field_access|method_invocation)$/;

export function chainOf(node: SyntaxNode): Link[] {
  const [callee, args] = [node.field('function'), node.field('arguments')];
  if (node.type === 'macro_invocation')
    return [{ name: node.field('macro')?.text.replace(/.*::/, '') ?? '', args: node.children.at(-1) }];
  if (CALL.test(node.type) && callee) {
    const chain = chainOf(callee);
    const last = chain.at(-1);
    return last?.args ? [...chain, { name: '', args }] : [...chain.slice(0, -1), { name: last?.name ?? '', args }];
  }
  if (!MEMBER.test(node.type)) return [{ name: node.children.length === 0 ? node.text : '' }];
  const object = node.field('object', 'operand', 'value');
  return [
    ...(object ? chainOf(object) : []),
    { name: node.field('property', 'attribute', 'field', 'name')?.text ?? '', args },
  ];
}

export const argumentsOf = ({ args }: Link) =>
  args ? split(tokensOf(args.text).slice(1, -1), /^,$/).parts.filter((arg) => arg.length > 0) : [];

const OPENS_CHAIN = /^(expect|expectTypeOf|assertThat\w*|assert_that|assertWithMessage)$/;
const FILLER =
  /^(to|be|been|is|that|which|and|has|have|with|at|of|same|deep|nested|own|all|any|not|soft|resolves|rejects|eventually|should|type|as|describedAs|withFailMessage|using\w+|extracting)$/;
const LIBRARY = /^(assert|strict|require|Assert|Assertions|testing)$/;
const CONTEXT = /^(t|tt|st|tap|test|s|suite)$/;
const PREFIXED = /^((debug_|prop_)?assert|expect|check|verify|must|ensure|require)([A-Z_]|$)/;

/** What one file adds to the usual names. */
export interface Vocabulary {
  /** The most that a function of this file asserts. Undefined for any other name. */
  strengthOf(name: string): number | undefined;
  /** From a name in this file to what `assert` calls it, or to '' for `assert` itself. */
  imported?: Map<string, string>;
}

/** What a call, or a chain of them, asserts. Undefined if it is no assertion. */
export function assertedBy(
  written: Link[],
  isCompiled: boolean,
  { strengthOf, imported }: Vocabulary,
): Claim[] | undefined {
  const [head, ...rest] = written;
  const original = imported?.get(head?.name ?? '');
  const chain =
    head && original !== undefined
      ? [...(original ? [{ name: 'assert' }] : []), { ...head, name: original || 'assert' }, ...rest]
      : written;
  const at = chain.findIndex(
    ({ name }, index) => (OPENS_CHAIN.test(name) && index <= 1) || (name === 'should' && index > 0),
  );
  const opener = chain[at]?.args || chain[at]?.name === 'should' ? at : at + 1;
  if (at >= 0 && opener < chain.length - 1 && !(isCompiled && chain[at]?.name === 'expect')) {
    const [subject = chain.slice(0, at).flatMap((link) => [link.name, ...argumentsOf(link).flat()])] = argumentsOf(
      chain[opener] as Link,
    );
    const links = chain.slice(opener + 1);
    const isNegated = links.some(({ name }) => name === 'not');
    const matchers = links.filter(
      ({ name, args }, index) => !FILLER.test(name) || (args && index === links.length - 1),
    );
    return matchers.flatMap(
      (link) =>
        byName(link.name, [subject, ...argumentsOf(link)], isNegated) ?? claim(EXACT, [subject, ...argumentsOf(link)]),
    );
  }
  const last = chain.findLast(({ args }) => args) as Link | undefined;
  if (!last) return undefined;
  const { name } = last;
  const receiver = chain[chain.indexOf(last) - 1];
  const isOfLibrary = LIBRARY.test(receiver?.name ?? '') || /^(Require|Assert)$/.test(receiver?.name ?? '');
  const own = !receiver || /^(self|this)$/.test(receiver.name) ? strengthOf(name) : undefined;
  const isPrefixed =
    PREFIXED.test(name) &&
    !/^(require|expect)$/.test(name) &&
    (/^(debug_|prop_)?assert/.test(name) || !receiver || /^(self|this)$/.test(receiver.name));
  const isOfContext = CONTEXT.test(receiver?.name ?? '') && !receiver?.args;
  if (
    own === undefined &&
    !isOfLibrary &&
    !isPrefixed &&
    !isOfContext &&
    !/^(raises|warns|deprecated_call)$/.test(name) &&
    !(name === 'expect' && receiver && !isCompiled)
  )
    return undefined;

  const all = argumentsOf(last);
  const args = all[0]?.join() === 't' ? all.slice(1) : all;
  if (own !== undefined) return own > NONE ? [claim(own, args, { helper: name })] : undefined;
  // Go's own `t.Error` fails a test, and testify's `Error` wants an error.
  if (/^(Error|Errorf)$/.test(name)) return isOfLibrary ? [claim(TRUTHY, args.slice(0, 1))] : undefined;
  // A mock is the subject of its own assertions.
  const subject = /^assert_(not_)?(called|awaited|any_call|has_calls)/.test(name)
    ? [
        chain
          .slice(0, -1)
          .flatMap((link) => ['.', link.name])
          .slice(1),
      ]
    : [];
  // JUnit 4 puts a message first.
  const hasMessageFirst =
    /^assert[A-Z]/.test(name) &&
    isCompiled &&
    args[0]?.[0]?.startsWith('"') &&
    args.length > (/Equals|Same/.test(name) ? 2 : 1) &&
    (args.length === 2 || !args.at(-1)?.[0]?.startsWith('"') || args.length > 3 || isLiteral(args[1]?.[0] ?? ''));
  const known = byName(name, [...subject, ...args.slice(Number(hasMessageFirst ?? 0))], false);
  return known && (isOfLibrary || isPrefixed ? /^(debug_|prop_)?assert/.test(name) || isOfLibrary : true)
    ? known
    : isPrefixed || isOfLibrary || name === 'expect'
      ? [claim(EXACT, args, { helper: name })]
      : undefined;
}

const matchesAnything = (pattern: string[]) => /^(match=)?[/"](\.[*+]?)?[/"]$/.test(pattern.join(''));

const BROAD_ERROR = /^(Error|Exception|BaseException|Throwable|RuntimeException)$/;

/** In JavaScript the code comes first, and in the other languages the kind of error does. */
function raising(args: string[][]): Claim {
  const isCode = (arg: string[]) =>
    arg.includes('=>') || arg.includes('->') || /^(func|function|lambda|async)$/.test(arg[0] ?? '');
  const hasKindFirst =
    /(Error|Exception|Throwable|Warning|Exit)$/.test(args[0]?.[0] ?? '') ||
    args[0]?.at(-1) === 'class' ||
    args.slice(1).some(isCode) ||
    /^[A-Z]/.test(args[0]?.at(-1) ?? '');
  const wanted = hasKindFirst ? args.filter((arg) => !isCode(arg)) : args.slice(1);
  const words = wanted
    .flat()
    .filter((token) => token !== 'class' && (isName(token) || isLiteral(token) || token === '/'));
  const hasMessage = words.some((token) => !isName(token)) && !wanted.some(matchesAnything);
  const strength = hasMessage
    ? EXACT
    : words.some((token) => isName(token) && !BROAD_ERROR.test(token))
      ? PARTIAL
      : TRUTHY;
  return { strength, subjects: ['(an error)'], tokens: args.flat() };
}

/** `args` start with the subject. Undefined for a name that no library has. */
function byName(spelt: string, args: string[][], isNegatedBefore: boolean): Claim[] | undefined {
  const words = spelt
    .replace(/^(debug_|prop_)?assert_?|^to(?=[A-Z])/, '')
    .replace(/_/g, '')
    .toLowerCase();
  const isNegated = /^(is|does|be)?not(?!hing)|^ne$|strictnot/.test(words) !== isNegatedBefore;
  const name = words.replace(/^(is|does|be)?not(?=.)|^(is|be|have|has)(?=..)(?!instance)/, '');
  const [a = [], b = []] = args;
  if (/^(plan|pass|end|assertions|hasassertions|log|teardown|comment|timeout)$/.test(name)) return [];
  if (/^(iferror|error|noerror|iferr)$/.test(name)) return [claim(INCIDENTAL, [a])];
  if (/throw|raises|reject|panics|warns|^deprecatedcall|^errors?(is|as|contains)$|^equalerror$/.test(name))
    return isNegated ? [claim(INCIDENTAL, [a])] : [raising(args)];
  if (/closeto|almostequal|indelta|inepsilon|approx|allclose|relativeeq|absdiffeq/.test(name)) {
    const [rest, countsDigits] = [args.slice(2).flat(), spelt === 'toBeCloseTo' || /almost/.test(name)];
    const given = numberAfter(rest, /^(delta|atol|rtol|epsilon)$/);
    const number = rest.find((token) => /^\d/.test(token));
    const digits = Number(number ?? (spelt === 'toBeCloseTo' ? 2 : 7)) * (rest[0] === '-' ? -1 : 1);
    return [claim(EXACT, [a, b], { tolerance: given ?? (countsDigits ? 10 ** -digits : Number(number ?? 1e-7)) })];
  }
  if (/^(|ok|true|truthy|assert)$/.test(name)) return claimsOf(a, isNegated);
  if (/^(false|falsy)$/.test(name)) return claimsOf(a, !isNegated);
  if (/^(null|none|nil|undefined|nan)$/.test(name)) return equality(a, ['null'], isNegated);
  if (/^(empty|zero|blank)$/.test(name)) return [claim(isNegated ? EXISTS : EXACT, [a])];
  if (/^(defined|exists?|an?|type|typeof|present)$|instance|^typeof/.test(name))
    return [claim(isNegated && !/instance/.test(name) ? EXACT : EXISTS, [a])];
  if (/^(been)?(called|awaited)$/.test(name)) return [claim(isNegated ? EXACT : TRUTHY, [a])];
  if (
    /^(be|is|not|ne|eq|eql|exactly|jsoneq|\w*same(as)?|\w*equals?(to|values|f)?)$/.test(name) &&
    !/greater|less/.test(name)
  ) {
    const delta =
      /^assert(Array)?Equals$/.test(spelt) && /^\d/.test(args[2]?.join() ?? '') && args.length === 3
        ? Number(args[2]?.[0])
        : undefined;
    return equality(a, b, isNegated).map((found) => (delta && delta < 1 ? { ...found, tolerance: delta } : found));
  }
  if (/snapshot|called|awaited|containsexactly|elementsmatch|^(message|that)$|dataeq/.test(name))
    return [claim(EXACT, args.slice(0, /snapshot/.test(name) ? 2 : undefined))];
  if (/^(len|length|lengthof|size)$/.test(name)) return [claim(b.join() === '0' ? EXACT : PARTIAL, [a, b])];
  if (/^(greaterthan|greater|above|gt)(orequal(to)?)?$/.test(name) && b.join() === '0')
    return claimsOf([...a, '>', '0']);
  const isPartial =
    /contain|includ|match|^in$|greater|less|above|below|least|most|within|between|property|keys?$|start|ends|regex|like|subset|members|oneof|satisf|^has$/.test(
      name,
    );
  if (isPartial && matchesAnything(b)) return [claim(EXISTS, [a])];
  return isPartial
    ? [claim(name === 'property' && args.length > 2 ? EXACT : PARTIAL, args.slice(0, name === 'property' ? 3 : 2))]
    : undefined;
}
