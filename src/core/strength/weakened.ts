// Which of the target's tests check less after a change.
import type { StrengthRemark } from '../generated/types.js';
import { type Assertion, type Quoted, STRENGTH, type TestCase } from './source.js';
import type { Located, Successors } from './successors.js';

/** What a float needs, where an exact comparison was too much. */
const ROUNDING = 1e-6;

interface Loss {
  how: NonNullable<StrengthRemark['how']>;
  before: Quoted;
  after?: Quoted;
}

export function weakenedTests(successors: Successors): StrengthRemark[] {
  return successors.affected.flatMap((old): StrengthRemark | [] => {
    const next = successors.of(old);
    const loss: Loss | undefined =
      lossOf(old, next, successors) ??
      (next?.skip?.isCertain === false && !old.skip ? { how: 'skipped', before: old, after: next.skip } : undefined);
    if (!loss) return [];
    const { how, before, after } = loss;
    const [path, line] = [next?.path ?? old.path, after?.line ?? next?.line ?? old.line];
    return {
      code: 'test-weakened',
      test: `${old.path}::${old.name}`,
      path,
      line,
      how,
      before: before.text,
      after: after?.text,
    };
  });
}

const isSometimes = ({ disabled }: Assertion) => disabled?.how === 'conditional';

const counting = ({ assertions }: TestCase) =>
  assertions.filter(
    (assertion) => (!assertion.disabled || isSometimes(assertion)) && assertion.strength > STRENGTH.NONE,
  );

/** One for one. */
function without<T extends { key: string }>(all: T[], others: T[]): T[] {
  const counts = new Map<string, number>();
  for (const { key } of others) counts.set(key, (counts.get(key) ?? 0) + 1);
  return all.filter(({ key }) => {
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left <= 0;
  });
}

const isAsStrong = (now: Assertion, was: Assertion) =>
  now.strength >= was.strength &&
  (now.tolerance ?? 0) <= Math.max(was.tolerance ?? 0, ROUNDING) &&
  !(sharesSubject(now, was) && Number(now.reach) > Number(was.reach));

const sharesSubject = (a: Assertion, b: Assertion) => a.subjects.some((subject) => b.subjects.includes(subject));

/** One looks at a part of what the other looks at. */
const overlaps = (a: Assertion, b: Assertion) =>
  a.subjects.some((one) =>
    b.subjects.some((other) => `${one} `.startsWith(`${other} `) || `${other} `.startsWith(`${one} `)),
  );

function lossOf(old: Located, next: Located | undefined, successors: Successors): Loss | undefined {
  if (old.isHelper && !next) return undefined;
  const same = next?.skip?.isCertain ? undefined : next;
  const had = counting(old);
  // In a new table, a condition may choose the assertions for each row.
  const wasCertain = (now: Assertion) =>
    had.some((was) => was.key === now.key) && !had.some((was) => was.key === now.key && isSometimes(was));
  const has = same
    ? counting(same).filter((now) => !isSometimes(now) || !wasCertain(now) || same.rows.length > old.rows.length)
    : [];
  const fresh = without(has, had);
  const heirs = once(() => successors.resembling(old).filter((other) => other !== same));
  const isElsewhere = (lost: Assertion) =>
    heirs().some(
      (heir) =>
        lost.calls.every(
          (name) => heir.tokens.has(name) || successors.isGone(name) || heir.assertions.some(({ helper }) => helper),
        ) &&
        lost.literals.every((literal) => heir.tokens.has(literal)) &&
        counting(heir).some((now) => isAsStrong(now, lost)),
    );

  const lost = stillLost(without(had, has), fresh, old, same).filter((assertion) => !isElsewhere(assertion));
  const [first] = lost.toSorted((a, b) => b.strength - a.strength);
  if (!same) {
    const isKept = first === undefined && heirs().length > 0;
    return isKept ? undefined : { how: next ? 'skipped' : 'deleted', before: first ?? old, after: next?.skip };
  }
  if (first) {
    const { disabled } = same.assertions.find(({ key, disabled: why }) => why && key === first.key) ?? {};
    if (disabled) return { how: disabled.how, before: first, after: disabled };
    const others = without(same.assertions, old.assertions);
    // Among several new ones, a mere check for an error has taken no other's place.
    const rivals = others.filter(({ strength }) => strength !== STRENGTH.INCIDENTAL || others.length === 1);
    const weaker = others.find((now) => overlaps(now, first)) ?? rivals.find((now) => !isAsStrong(now, first));
    return { how: weaker ? 'looser' : 'gone', before: first, after: weaker };
  }
  if (same.rows.length >= old.rows.length) return undefined;
  const dropped = without(old.rows, same.rows).filter((row) => !successors.hasRow(row, same));
  const [row] = dropped.length > without(same.rows, old.rows).length ? dropped : [];
  return row && { how: 'row', before: row };
}

/** Those of the lost assertions for which nothing in the same test makes up. */
function stillLost(lost: Assertion[], fresh: Assertion[], old: TestCase, same: TestCase | undefined): Assertion[] {
  if (!same) return lost.filter(({ strength }) => strength > STRENGTH.INCIDENTAL);
  const [unused, kept] = [new Set(fresh), counting(same)];
  const take = (fits: (now: Assertion) => boolean) => [...unused].some((now) => fits(now) && unused.delete(now));
  const gained = new Set([
    ...[...fresh, ...same.rows].flatMap(({ literals }) => literals),
    ...[...same.tokens].filter((token) => !old.tokens.has(token)),
  ]);
  // Several assertions can become one: a whole object, a table, or a call of a helper.
  const isMerged = (was: Assertion) =>
    fresh.some(
      (now) =>
        isAsStrong(now, was) &&
        ((now.helper !== undefined && now.subjects.length + now.literals.length > 0) ||
          (was.strength <= STRENGTH.EXISTS && now.strength > was.strength) ||
          (was.literals.length > 0 ? was.literals.every((literal) => gained.has(literal)) : overlaps(now, was))),
    );
  const isImplied = (was: Assertion) =>
    kept.some(
      (now) =>
        now.strength > was.strength &&
        (was.strength === STRENGTH.INCIDENTAL ||
          (was.strength <= STRENGTH.TRUTHY && was.calls.length === 0 && overlaps(now, was))),
    );
  // Without its mark the same code must now succeed, which is as much to ask.
  const isTurnedRound = (was: Assertion) =>
    was.isMark &&
    !fresh.some(({ isMark }) => isMark) &&
    [...old.tokens].every((token) => same.tokens.has(token) || was.key.includes(token) || /^["\d]/.test(token));
  return lost
    .filter((was) => !isTurnedRound(was))
    .filter((was) => !take((now) => sharesSubject(now, was) && isAsStrong(now, was)))
    .filter((was) => !isMerged(was) && !isImplied(was))
    .filter((was) => was.strength > STRENGTH.INCIDENTAL || same.assertions.length < old.assertions.length)
    .filter(
      (was) =>
        [...unused].some((now) => sharesSubject(now, was)) ||
        !take((now) => isAsStrong(now, was) && isRewriteOf(was, now)),
    );
}

/** It has a word in common with the old assertion, and is not about a mere part of that one's subject. */
function isRewriteOf(was: Assertion, now: Assertion): boolean {
  const wordsOf = ({ subjects, literals }: Assertion) => [...(subjects.join(' ').match(/[\w$]+/g) ?? []), ...literals];
  const isPart =
    was.literals.length > now.literals.length &&
    was.subjects.some((whole) => now.subjects.some((part) => part.startsWith(`${whole} `)));
  return !isPart && (was.calls.length === 0 || wordsOf(now).some((word) => wordsOf(was).includes(word)));
}

function once<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => {
    value ??= make();
    return value;
  };
}
