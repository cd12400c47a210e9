// A backtracking engine can take exponential time on the regular expression of a glob such as `*a*a*a*a*a*a*b`.
// This follows every way through the expression at once, and so takes polynomial time on any.

/** From the places where a part may start to those where it may end. */
type Step = (starts: Set<number>) => Set<number>;

const TOKEN = /\(\?[:=!]|\\.|\[(?:\\.|[^\]\\])*\]|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gs;
const REPEAT = /^(?:([*+?])|\{(\d+)(,(\d*))?\})/;

const union = (sets: Set<number>[]) => new Set(sets.flatMap((set) => [...set]));
const where =
  (holds: (at: number) => boolean, width = 0): Step =>
  (starts) =>
    new Set([...starts].flatMap((at) => (holds(at) ? at + width : [])));

/** The same answer as `expression.test(text)`, for the syntax that globs compile to. */
export function testWithoutBacktracking(expression: RegExp, text: string): boolean {
  const tokens: string[] = (expression.source.match(TOKEN) ?? []).reverse();

  function alternatives(): Step {
    const ways = [sequence()];
    while (tokens.pop() === '|') ways.push(sequence());
    return (starts) => union(ways.map((way) => way(starts)));
  }

  function sequence(): Step {
    const steps: Step[] = [];
    while (![undefined, '|', ')'].includes(tokens.at(-1))) {
      const step = atom(tokens.pop() ?? '');
      steps.push(REPEAT.test(tokens.at(-1) ?? '') ? repeated(step, tokens.pop() ?? '') : step);
    }
    return (starts) => steps.reduce((places, step) => (places.size > 0 ? step(places) : places), starts);
  }

  function atom(token: string): Step {
    if (token === '(' || token === '(?:') return alternatives();
    if (token === '(?=' || token === '(?!') {
      const endsFrom = remembering(alternatives());
      return where((at) => endsFrom(at).size > 0 === (token === '(?='));
    }
    const single = new RegExp(token, `${expression.flags}y`);
    const matchesAt = (at: number) => Object.assign(single, { lastIndex: at }).test(text);
    return where(matchesAt, /^([$^]|\\[bB])$/.test(token) ? 0 : 1);
  }

  return alternatives()(new Set(Array(text.length + 1).keys())).size > 0;
}

function remembering(step: Step): (at: number) => Set<number> {
  const known = new Map<number, Set<number>>();
  return (at) => known.get(at) ?? (known.set(at, step(new Set([at]))).get(at) as Set<number>);
}

function repeated(step: Step, token: string): Step {
  const [, sign, low = sign === '+' ? '1' : '0', range, high] = REPEAT.exec(token) ?? [];
  const most = sign === '?' ? 1 : sign || (range && !high) ? Number.POSITIVE_INFINITY : Number(high || low);
  const endsFrom = remembering(step);
  return (starts) => {
    let front = starts;
    for (let count = 0; count < Number(low) && front.size > 0; count++) front = union([...front].map(endsFrom));
    const reached = new Set(front);
    for (let count = Number(low); count < most && front.size > 0; count++) {
      front = new Set([...union([...front].map(endsFrom))].filter((at) => !reached.has(at)));
      for (const at of front) reached.add(at);
    }
    return reached;
  };
}
