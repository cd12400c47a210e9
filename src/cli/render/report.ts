// One report of a change, in the order of what a reviewer must do. The terminal and Markdown each lay it out.

import { FINDING_CODES } from '../../core/codes.js';
import { fullCountOf } from '../../core/evidence/test-lists.js';
import { type Note, note, type Remarks } from '../../core/findings.js';
import type { ChangeSummary, ProbedHunk, Remark, Run, StrengthRemark } from '../../core/generated/types.js';
import { diffLinesOf, stateOf } from '../../core/judge/rules/strength.js';
import { counted, listed } from '../../core/text.js';

/** The notes and findings that the report tells in its own place. */
export const TOLD_BY_REPORT: Note['code'][] = [
  'approval-needed',
  'edit-untested',
  'test-removed',
  'test-quarantined',
  'test-already-failing',
  'test-flaky',
  'test-weakened',
  'test-hollow',
  'suspect-code',
];

const MAX_ITEMS = 10;

export interface Item {
  /** Text from the branch. */
  value: string;
  /** The gate's own words. */
  remark?: string;
  /** Lines of the branch, as a diff. */
  diff?: string[];
}

export interface Section {
  /** The gate's own words. */
  heading: string;
  code?: Note['code'];
  items: Item[];
  /** How many more there are. */
  more: number;
  /** What follows the list, such as a hint. It may hold text from the branch. */
  after: string[];
}

export const isWaiting = ({ needsPerson, approver }: ChangeSummary) =>
  Boolean(needsPerson?.length) && approver === undefined;

/** Whether nothing but a person's approval is missing. */
export function onlyWaits({ findings, notes }: Remarks, change: ChangeSummary): boolean {
  const faults = [
    ...findings,
    ...(change.status === 'refused'
      ? notes.filter(
          ({ code }) => (code in FINDING_CODES && !TOLD_BY_REPORT.includes(code)) || code === 'approval-needed',
        )
      : []),
  ];
  return faults.length > 0 && faults.every(({ code }) => code === 'approval-needed');
}

function section(
  heading: string,
  items: Item[],
  { code, count = items.length, after = [] }: Partial<Section> & { count?: number } = {},
): Section {
  return { heading, code, items: items.slice(0, MAX_ITEMS), more: count - Math.min(items.length, MAX_ITEMS), after };
}

const asItems = (values: string[] = []) => values.map((value) => ({ value }));

const TEST_LISTS = [
  ['removed', 'test-removed', 'Tests that still hold, but no longer run'],
  ['quarantined', 'test-quarantined', 'Quarantined tests that failed'],
  ['alreadyFailing', 'test-already-failing', 'Tests that fail on the target too'],
  ['flaky', 'test-flaky', 'Tests that failed in one attempt and passed in another'],
] as const;

export function sectionsOf(change: ChangeSummary, { findings, notes }: Remarks): Section[] {
  const { tests, addedLater, probe = [], unprobed = 0 } = change;
  const untested = (isWanted: (entry: ProbedHunk) => unknown) =>
    probe
      .filter((entry) => !entry.needed && isWanted(entry))
      .map(({ path, line, endLine = line, mutant }) => ({
        value: `${path}:${line}${endLine > line ? `-${endLine}` : ''}`,
        diff: mutant && diffLinesOf(mutant),
      }));
  const lists = [
    section(
      'Mutants that pass every test',
      untested(({ mutant }) => mutant && !mutant.narrowed),
      { code: 'edit-untested' },
    ),
    section(
      'Mutants that the likeliest tests missed. There was no time for the other tests',
      untested(({ mutant }) => mutant?.narrowed),
    ),
    section(
      'Edits that no test needs',
      untested(({ mutant }) => !mutant),
      { code: 'edit-untested' },
    ),
    ...TEST_LISTS.map(([name, code, heading]) =>
      section(heading, asItems(tests?.[name]), { code, count: tests && fullCountOf(tests, name) }),
    ),
    section('Files added to the plan after the work began', asItems(addedLater)),
  ];
  return [
    ...personSection(
      change,
      [...findings, ...notes].find(({ code }) => code === 'approval-needed'),
    ),
    ...strengthSections(change),
    ...(change.runs ? [proofSection(change)] : []),
    ...tally(
      probe.filter(({ mutant }) => mutant),
      (share, count) => `The tests caught ${share} of ${counted(count, 'mutant')}.`,
    ),
    ...tally(
      probe.filter(({ mutant }) => !mutant),
      (share, count) => `The tests failed for ${share} of ${counted(count, 'edit')} that gate undid.`,
    ),
    ...lists.filter(({ items }) => items.length > 0),
    ...(unprobed > 0 ? [section(`There was no time to probe ${counted(unprobed, 'edit')}.`, [])] : []),
  ];
}

const tally = (tried: ProbedHunk[], words: (share: number, count: number) => string) =>
  tried.length > 0 ? [section(words(tried.filter(({ needed }) => needed).length, tried.length), [])] : [];

const STRENGTH_LISTS: [StrengthRemark['code'], heading: string][] = [
  ['test-weakened', 'Tests that check less than they did'],
  ['suspect-code', 'Code to look at'],
  ['test-hollow', 'New tests that prove nothing'],
];

function strengthSections({ strength }: ChangeSummary): Section[] {
  const sections = STRENGTH_LISTS.flatMap(([code, heading]) => {
    const items = (strength?.remarks ?? [])
      .filter((remark) => remark.code === code)
      .map((remark) => ({
        value: [remark.test, `${remark.test ? 'line ' : `${remark.path}:`}${remark.line}`].filter(Boolean).join(', '),
        remark: stateOf(remark),
        diff: diffLinesOf(remark),
      }));
    return items.length > 0 ? section(heading, items, { code, after: [`Hint: ${note(code, '').hint}`] }) : [];
  });
  return [
    ...sections,
    ...(strength?.omitted
      ? [section(`${counted(strength.omitted, 'more remark')} on tests and code did not fit.`, [])]
      : []),
  ];
}

function personSection({ needsPerson, approver }: ChangeSummary, remark: Remark | undefined): Section[] {
  if (!needsPerson) return [];
  const items = needsPerson.map(({ path, test, state }) => ({ value: test ?? path ?? '', remark: state }));
  const after =
    approver === undefined
      ? [remark?.detail, remark && `Hint: ${remark.hint}`].filter((line) => line !== undefined)
      : [`By: ${approver}`];
  // A person signs for all of these, so none is left out for want of room on one screen.
  return [
    {
      heading: approver === undefined ? 'Needs a person' : 'Approved',
      code: approver === undefined ? 'approval-needed' : undefined,
      items: items.slice(0, 50),
      more: Math.max(0, items.length - 50),
      after,
    },
  ];
}

function proofSection({ tests }: ChangeSummary): Section {
  if (!tests) return section('Proof: only the exit code was read, so no test is known by name.', []);
  const count = fullCountOf(tests, 'proving');
  const others = Math.max(0, tests.passed - count);
  const skipped = tests.skipped > 0 ? `, and ${tests.skipped} ${tests.skipped === 1 ? 'is' : 'are'} skipped` : '';
  const rest = (noun: string) => `${counted(others, noun)} ${others === 1 ? 'passes' : 'pass'}${skipped}.`;
  if (count === 0) return section(`No test proves this change. ${rest('test')}`, []);
  // Only a test that ran can be said to have failed.
  const [unloadable, unloadableCount] = [new Set(tests.unloadable), fullCountOf(tests, 'unloadable')];
  const failedCount = count - unloadableCount;
  const claims = [
    failedCount > 0 && `${counted(failedCount, 'test')} went from failing to passing.`,
    unloadableCount > 0 &&
      `${counted(unloadableCount, 'new test')} ${unloadableCount === 1 ? 'passes' : 'pass'}, and could not be loaded without the change.`,
    (others > 0 || skipped) && rest('other test'),
  ];
  const items = tests.proving.map((value) => ({
    value,
    remark: failedCount > 0 && unloadable.has(value) ? 'could not be loaded' : undefined,
  }));
  return section(`Proof: ${claims.filter(Boolean).join(' ')}`, items, { count });
}

const took = ({ durationMs }: Run) => `${(durationMs / 1000).toFixed(1)} s`;
const outcomeOf = (run: Run) => (run.timedOut ? 'timed out' : run.exitCode === 0 ? `passed in ${took(run)}` : 'failed');

/** What a reviewer seldom needs: files, runs, signer and sandbox. */
export function detailsOf(change: ChangeSummary): (Item & { label: string })[] {
  const { files, contract, testCommand, runs = [], signer, signedAt, sandbox, agentSandbox, retested } = change;
  const rows: [string, string | undefined, string?][] = [
    ['Files', files && listed(files, 20)],
    ['Contract', contract],
    ['Test', testCommand, testRunsOf(change)],
    ...runs
      .filter(({ role }) => role === 'check')
      .slice(0, 10)
      .map((check): [string, string, string] => ['Check', check.command, outcomeOf(check)]),
    ['Signed', signer && `${signer} at ${signedAt?.replace(/\.\d+Z$/, 'Z')}`],
    ['Sandbox', sandbox],
    ['Agent', agentSandbox === undefined ? undefined : `${agentSandbox ? 'could not' : 'could'} read the signing key`],
    ['Rerun', retested ? testCommand : undefined, 'passed here, on the merge with the target'],
  ];
  return rows.flatMap(([label, value, remark]) => (value ? { label, value, remark } : []));
}

function testRunsOf({ runs = [], tests }: ChangeSummary): string | undefined {
  const [first, test, old] = ['fail-first', 'test', 'old-tests'].map((wanted) =>
    runs.find(({ role }) => role === wanted),
  );
  if (!test) return undefined;
  if (tests) return `took ${took(test)}${old ? "; the target's own tests ran on the new code too" : ''}`;
  const before = !first
    ? 'not run without the change'
    : first.exitCode === 0
      ? 'passed without the change'
      : `${outcomeOf(first)} first`;
  return `${before}, then ${outcomeOf(test)}`;
}
