import { type Note, note } from '../../findings.js';
import type { ReviewReason, StrengthClaim, StrengthRemark } from '../../generated/types.js';
import type { Comparison } from '../../runs/compare/compare.js';
import { isOutcomeOf } from '../../runs/compare/edited-tests.js';
import { splitEdits, type TestJob } from '../../runs/job.js';
import type { TestOutcome } from '../../runs/results.js';
import { isInShard } from '../../runs/shards.js';
import { needsPerson } from '../../strength/suspects.js';
import { counted } from '../../text.js';

const MAX_REMARKS = 200;

const WORDS: Record<NonNullable<StrengthRemark['how'] | StrengthRemark['kind']>, string> = {
  deleted: 'is deleted',
  skipped: 'is skipped',
  gone: 'has lost an assertion',
  looser: 'has a looser assertion',
  row: 'has lost a row',
  swallowed: 'swallows the failure of an assertion',
  unreached: 'no longer reaches an assertion',
  conditional: 'now reaches an assertion only sometimes',
  passes: 'still passes when the functions of this change do nothing',
  language: 'is in a language that gate does not read',
  generated: 'is named like a generated file',
  large: 'is too large, or is a link',
  encoding: 'is not UTF-8 text',
  syntax: 'could not be parsed',
  'test-aware': 'asks whether it runs under a test, or reads the files of the tests',
  'patches-tests': 'replaces an assertion or a part of the test runner',
  'always-equal': 'is equal to anything',
  'special-case': 'gives one input of a test the very answer that the test expects',
  stub: 'is only a placeholder',
  swallows: 'catches every error, and says nothing',
  suppression: 'switches a linter, a type checker or coverage off for the whole file',
};

const MESSAGES: Record<StrengthRemark['code'], string> = {
  'test-weakened': "one of the target's tests checks less than it did",
  'test-hollow': 'a new test proves nothing',
  'suspect-code': 'this code may not do its real job',
  'unread-file': 'gate did not read a file for weak tests and suspect code',
};

export const stateOf = ({ how, kind }: StrengthRemark) => WORDS[how ?? kind ?? 'gone'];

/** The old line and the new one. */
export const diffLinesOf = ({ before, after }: { before?: string; after?: string }) => [
  ...(before === undefined ? [] : [`- ${before}`]),
  ...(after === undefined ? [] : [`+ ${after}`]),
];

/** Null unless the job's edits were read. The runs settle two things: a retired test is told of already, and a
 * test that passed was not skipped. */
export function strengthOf(
  { reading, settings, edits, shard }: TestJob,
  comparison: Comparison | null,
): StrengthClaim | null {
  if (settings.strength === 'off') return null;
  const isSettled = ({ code, how, test = '' }: StrengthRemark) => {
    const [path = '', name = ''] = test.split(/::(.*)/s);
    const ownName = name.split(name.includes(' ') ? ' > ' : /::|\./).at(-1) ?? '';
    if (code !== 'test-weakened' || !comparison) return false;
    const isIt = ({ test: outcome }: { test: TestOutcome }) => isOutcomeOf({ path, ownName }, outcome);
    const now = how === 'skipped' ? [...comparison.test.tallies.values()].filter(isIt) : [];
    return comparison.retired.some(isIt) || (now.length > 0 && now.every(({ skipped }) => skipped === 0));
  };
  const isOwn = ({ test, path }: StrengthRemark) => !shard || isInShard(shard, test?.split('::')[0] ?? path);
  const all = [
    ...(reading?.remarks.filter((remark) => isOwn(remark) && !isSettled(remark)) ?? []),
    ...(comparison?.hollow ?? []),
  ];
  const remarks = all.toSorted((a, b) => Number(needsPerson(b)) - Number(needsPerson(a)));
  const read = new Set(reading?.files.map(({ path }) => path));
  const omitted = remarks.slice(MAX_REMARKS);
  return {
    remarks: remarks.slice(0, MAX_REMARKS),
    unread: splitEdits(settings, edits, comparison?.collected).tests.flatMap(({ path, before }) =>
      before === null || read.has(path) ? [] : path,
    ),
    ...(omitted.length > 0 && { omitted: omitted.length, omittedForPerson: omitted.filter(needsPerson).length }),
  };
}

export function strengthNote(remark: StrengthRemark): Note {
  const { code, test, path, line, kind } = remark;
  return note(code, MESSAGES[code], {
    test,
    path,
    line,
    kind,
    state: stateOf(remark),
    excerpt: diffLinesOf(remark).join('\n') || undefined,
  });
}

/** Under `"strength": "review"`. */
export function weaknessesOf(strength: StrengthClaim | null | undefined): ReviewReason[] {
  const { remarks = [], omittedForPerson = 0 } = strength ?? {};
  return [
    ...remarks.filter(needsPerson).map((remark) => ({ test: remark.test, path: remark.path, state: stateOf(remark) })),
    ...(omittedForPerson > 0 ? [{ test: counted(omittedForPerson, 'more remark'), state: 'not listed' }] : []),
  ];
}
