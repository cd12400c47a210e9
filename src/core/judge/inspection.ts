// The verdict on a branch that has no plan and no receipt.
import { allTestFindings, testsClaimOf } from '../evidence/test-lists.js';
import { type Finding, finding, type Note, note, type Remarks } from '../findings.js';
import type { ChangeSummary, PathChange, ReviewReason } from '../generated/types.js';
import { verbOf } from '../objects/file-state.js';
import { isReserved } from '../plan/paths.js';
import { allowedPaths, coveredPaths } from '../policy/globs.js';
import type { Contract, Policy } from '../policy/policy.js';
import { isFailure, testIdOf } from '../runs/results.js';
import { whyUnfinished } from '../runs/run.js';
import { needsPerson } from '../strength/suspects.js';
import { listed, quote, shortId } from '../text.js';
import { retiredTestsOf } from './rules/approval.js';
import { approvedOnForge, approverOnForge, type ForgeReview, REVIEW_ON_FORGE } from './rules/forge-review.js';
import { notesOnTests } from './rules/review.js';
import { strengthNote, weaknessesOf } from './rules/strength.js';
import { judgeRuns, type RunsVerdict, type TestSession } from './runs.js';
import { allStrength, withoutRepeats } from './shards.js';

export interface InspectionFacts {
  /** What the user called it. */
  name: string;
  commit: string;
  forge: ForgeReview;
  /** `inspect` takes the caller's word for a review. The required check does so only where the contract says. */
  isRequiredCheck: boolean;
  /** Null where the target has none. */
  policy: Policy | null;
  contracts: Record<string, Contract>;
  edits: PathChange[];
  /** Where the branch conflicts with the target. It was then tested as it is. */
  conflicts: string[];
  /** One for each test command of each contract. */
  sessions: TestSession[];
}

export interface Inspection extends Remarks {
  readonly summary: ChangeSummary;
}

export function judgeInspection(facts: InspectionFacts): Inspection {
  const { name, commit, policy, edits, conflicts, sessions } = facts;
  const contracts = Object.values(facts.contracts);
  const verdicts = sessions.map((session) => withoutBlame(session, judgeRuns(session)));
  const passed = verdicts.flatMap((verdict) => verdict.passed ?? []);
  const hasPassed = passed.length > 0 && passed.length === sessions.length;
  const shown = hasPassed ? allTestFindings(passed.flatMap(({ tests }) => tests ?? [])) : undefined;
  const tests = shown ? testsClaimOf(shown) : null;
  const probe = passed.flatMap((runs) => runs.probe ?? []);

  const faults = verdicts.flatMap(({ findings }) => findings);
  if (edits.length === 0)
    faults.push(
      finding('empty-change', `${name} does not differ from the target`, {
        hint: 'name a branch, or an earlier target with --base.',
      }),
    );
  else if (!hasPassed && faults.length === 0) faults.push(finding('internal-error', 'no test command was run'));
  if (
    tests?.proving.length === 0 &&
    !sessions.some(({ job }) => job.shard) &&
    contracts.some(({ failFirst }) => failFirst)
  )
    faults.push(finding('test-already-passes', 'no test was seen to go from failing to passing'));

  faults.push(...testsOutsideProjects(contracts, edits));

  const remarks = verdicts.flatMap(({ notes }) => notes);
  const strength = allStrength(passed.flatMap((runs) => runs.strength ?? []));
  const weaknesses = contracts.some((contract) => contract.strength === 'review') ? weaknessesOf(strength) : [];
  const reasons = policy ? [...pathsForReview(policy, contracts, edits), ...retiredTestsOf(tests), ...weaknesses] : [];
  const { approver, isSettled, hint } = reviewOf(facts, contracts);
  // With no policy, what `init`'s would leave to a person is a finding under its own code.
  const own = [
    ...remarks.filter(({ code }) => code === 'test-retired'),
    ...(strength?.remarks.filter(needsPerson).map(strengthNote) ?? []),
  ];
  const forPerson = policy
    ? reasons.map((reason) => finding('approval-needed', `${name} needs a person's approval`, { ...reason, hint }))
    : own.map((said) => ({ ...(said as Finding), hint: approver ? hint : `mend that. If it is meant, ${hint}` }));
  const findings = [...faults, ...(isSettled ? [] : forPerson)];

  const notes: Note[] = [
    ...(isSettled ? forPerson : []),
    ...(conflicts.length > 0
      ? [
          note(
            'merge-conflict',
            `${name} conflicts with the target in ${listed(conflicts, 3)}, so it was tested as it is`,
            { hint: 'merge the target into it, and inspect it again.' },
          ),
        ]
      : []),
    ...remarks.filter(({ code }) => policy || code !== 'test-retired'),
    ...contracts.flatMap((contract) =>
      hasPassed
        ? notesOnTests(
            { displayName: name, contract, edits },
            {
              probe,
              tests,
              strength: policy
                ? strength
                : strength && { ...strength, remarks: strength.remarks.filter((remark) => !needsPerson(remark)) },
            },
          )
        : [],
    ),
  ];
  const summary: ChangeSummary = {
    id: name,
    commit,
    status: findings.length > 0 ? 'refused' : 'verified',
    contract: policy ? Object.keys(facts.contracts).join(', ') : undefined,
    files: edits.map(({ path }) => path),
    testCommand:
      sessions
        .map(({ job: { command, settings } }) => (settings.cwd ? `${command} (in ${settings.cwd})` : command))
        .join(', ') || undefined,
    ...(hasPassed && { runs: passed.flatMap(({ runs }) => runs), sandbox: passed[0]?.sandbox }),
    ...(reasons.length > 0 && { needsPerson: reasons, approver: approver ?? undefined }),
    ...(tests && { tests }),
    ...(strength && { strength }),
    ...(passed.some((runs) => runs.probe) && {
      probe,
      unprobed: passed.reduce((sum, runs) => sum + (runs.unprobed ?? 0), 0),
    }),
  };
  return Object.freeze({
    findings,
    notes: withoutRepeats(notes),
    summary,
  });
}

/** Whether what needs a person still holds the branch back, and what would end that. */
function reviewOf({ commit, policy, forge, isRequiredCheck }: InspectionFacts, contracts: Contract[]) {
  const isUnder = (kind: Contract['review']) => (contract: Contract) => policy !== null && contract.review === kind;
  if (isRequiredCheck && contracts.some(isUnder('signed'))) {
    const hint =
      'a branch with no plan can have no signed approval. For a review on the forge to count, set "review": "forge" in the contract on the target.';
    return { approver: null, isSettled: false, hint };
  }
  const approver = approverOnForge(forge);
  const asked = isRequiredCheck
    ? REVIEW_ON_FORGE
    : `have a person read it, then run this again with \`--approved ${shortId(commit)}\`.`;
  const isSettled = approver !== null || forge === 'unseen' || contracts.every(isUnder('note'));
  return { approver, isSettled, hint: approver ? approvedOnForge(approver) : asked };
}

/** The target has no command for a project that the branch adds. */
function testsOutsideProjects(contracts: Contract[], edits: PathChange[]): Finding[] {
  const isCovered = (path: string) =>
    contracts.some(
      ({ cwd = '.', paths }) => cwd === '.' || path.startsWith(cwd.replace(/\/?$/, '/')) || allowedPaths(paths)(path),
    );
  const isTest = coveredPaths(contracts.flatMap(({ testPaths }) => testPaths));
  const hint =
    'no project of the target holds it. Name a command that runs it with --test, or give its project a contract.';
  return edits.flatMap(({ path, after }) =>
    after !== null && isTest(path) && !isCovered(path)
      ? finding('results-unread', 'a test file was not run', { path, hint })
      : [],
  );
}

function pathsForReview(policy: Policy, contracts: Contract[], edits: PathChange[]): ReviewReason[] {
  const matchers = contracts.map(({ paths }) => allowedPaths(paths));
  return edits
    .filter(({ path }) => isReserved(path, policy) || !matchers.some((isAllowed) => isAllowed(path)))
    .map((edit) => ({ path: edit.path, state: `${verbOf(edit)}, outside "paths"` }));
}

/** Where the target's tests fare no better, it is the way of testing that has failed. */
function withoutBlame(session: TestSession, verdict: RunsVerdict): RunsVerdict {
  const { job, shards = [session] } = session;
  const runs = shards.flatMap((part) => [...part.runs.values()]);
  const baseline = runs.find(({ role }) => role === 'baseline');
  const isAboutTests = ({ code }: Finding) => code === 'no-tests-ran' || code === 'test-failed';
  if (!baseline || !verdict.findings.some(isAboutTests)) return verdict;
  const anyPassed = runs.some(({ tests }) => tests.some(({ status }) => status === 'passed'));
  const own = runs.find(({ role }) => role === 'test');
  const [before, now] = [baseline, own].map((run) => run && whyUnfinished(run.outcome));
  const failedBefore = new Set(baseline.tests.map(testIdOf));
  const hasOwnFailure = own?.tests.some(
    (test) => isFailure(test) && test.name !== '' && !failedBefore.has(testIdOf(test)),
  );
  const isUnread = (!anyPassed && !hasOwnFailure) || (now !== undefined && now === before);
  if (!isUnread) return verdict;
  const unread = finding(
    'results-unread',
    `on the target and with the change alike, ${quote(job.command)} ${anyPassed ? `did not run to its end: ${now}` : 'reported no passing test'}`,
    {
      excerpt: baseline.tail.split('\n').slice(-15).join('\n') || undefined,
      hint: 'name a command that runs the tests on the target: `gate inspect --test COMMAND`.',
    },
  );
  return { ...verdict, findings: [unread] };
}
