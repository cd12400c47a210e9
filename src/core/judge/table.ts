// Which rules decide on which occasion.
import type { Finding } from '../findings.js';
import type { Occasion } from './occasions.js';
import type { Ruling } from './verdict.js';

/** The groups of rules, in the order of the table's columns. `judgeChange` says which rules each one holds. */
const GROUPS = [
  'tests',
  'commits',
  'person',
  'files',
  'work',
  'signature',
  'receipt',
  'fresh',
  'landing',
  'signing',
] as const;

export type Group = (typeof GROUPS)[number];

/** A fault refuses. */
const R = 'refuse';
/** It refuses under `--strict`, and is tolerated otherwise. */
const S = 'refuse if strict';
/** It is tolerated if the signature holds, so that the receipt can be shown, and refuses otherwise. */
const U = 'refuse if unsigned';
/** It is tolerated: the change has a fault, but this occasion only says so in a note. */
const T = 'tolerate';
/** It is a note, and no fault yet. */
const N = 'note';
/** These rules don't apply. */
const _ = 'skip';

type Effect = typeof R | typeof S | typeof U | typeof T | typeof N | typeof _;
type Row = Effect[] & { length: (typeof GROUPS)['length'] };

/** A `plan` occasion has no change yet, so it has one rule of its own. */
type Name = Exclude<Occasion['name'], 'plan'>;

// biome-ignore format: a table
const TABLE: Record<Name, Row> = {
  //               tests commits person files work signature receipt fresh landing signing
  // Other faults don't block a write: it may be their cure.
  write:          [_,    _,      _,     R,    _,   _,        _,      _,    _,      _],
  start:          [_,    R,      N,     _,    _,   _,        _,      _,    _,      _],
  commit:         [_,    R,      N,     R,    _,   T,        T,      T,    _,      _],
  stop:           [_,    R,      _,     R,    R,   R,        R,      R,    _,      _],
  'hand-over':    [_,    R,      _,     R,    R,   T,        T,      T,    _,      _],
  'dry-run':      [R,    R,      N,     _,    R,   _,        _,      _,    _,      _],
  test:           [_,    R,      _,     _,    R,   T,        T,      T,    _,      R],
  sign:           [_,    R,      N,     _,    R,   R,        R,      R,    _,      R],
  push:           [_,    R,      N,     R,    R,   R,        R,      R,    _,      _],
  'push-to-land': [_,    R,      R,     R,    R,   R,        R,      R,    _,      _],
  approve:        [_,    R,      N,     _,    R,   R,        R,      R,    R,      R],
  approved:       [_,    R,      R,     _,    R,   R,        R,      R,    R,      R],
  merge:          [R,    R,      R,     _,    R,   R,        R,      R,    R,      _],
  range:          [R,    R,      R,     _,    R,   R,        R,      S,    R,      _],
  audit:          [_,    R,      R,     _,    R,   R,        R,      S,    _,      _],
  show:           [_,    U,      U,     _,    U,   R,        T,      T,    T,      _],
  list:           [_,    U,      U,     _,    U,   R,        T,      T,    T,      _],
};

/** An agent is told one thing at a time: the first group that it fails. */
const FIRST_FAULT_ONLY: Name[] = ['stop', 'hand-over'];

/** Here a change that lacks only its work or its receipt is called open, not refused. */
const MAY_BE_OPEN: Name[] = ['start', 'dry-run', 'list'];

export function rulingFor(
  occasion: Exclude<Occasion, { name: 'plan' }>,
  rules: Record<Group, () => Finding[]>,
  { isSigned, isLeftToForge }: { isSigned: boolean; isLeftToForge: boolean },
): Required<Ruling> {
  const row = TABLE[occasion.name];
  const isStrict = 'strict' in occasion && occasion.strict;
  const found: Record<typeof R | typeof T | typeof N, Finding[]> = { [R]: [], [T]: [], [N]: [] };
  for (const [column, group] of GROUPS.entries()) {
    let effect = row[column] ?? R;
    if (effect === _ || (found[R].length > 0 && FIRST_FAULT_ONLY.includes(occasion.name))) continue;
    if (effect === S) effect = isStrict ? R : T;
    if (effect === U) effect = isSigned ? T : R;
    if (group === 'person' && isLeftToForge) effect = N;
    found[effect] = found[effect].concat(rules[group]());
  }
  const faults = [...found[R], ...found[T]];
  const awaitsReceipt = row[GROUPS.indexOf('signature')] === _ || !isSigned;
  const isOpen =
    MAY_BE_OPEN.includes(occasion.name) &&
    awaitsReceipt &&
    faults.every(({ code }) => code === 'receipt-missing' || code === 'empty-change');
  return { refuse: found[R], tolerate: found[T], notes: found[N], isOpen };
}
