import { allTestFindings, type TestFindings } from '../evidence/test-lists.js';
import { type Finding, finding, type Note } from '../findings.js';
import type { StrengthClaim } from '../generated/types.js';
import { mustFailFirst, type TestJob } from '../runs/job.js';
import { quote } from '../text.js';
import type { RunsVerdict } from './runs.js';
import { allOf } from './verdict.js';

export const withoutRepeats = <T>(items: readonly T[]) => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

export function allStrength(claims: StrengthClaim[]): StrengthClaim | undefined {
  const sumOf = (key: 'omitted' | 'omittedForPerson') =>
    claims.reduce((sum, claim) => sum + (claim[key] ?? 0), 0) || undefined;
  const [remarks, unread] = [claims.flatMap((claim) => claim.remarks), claims.flatMap((claim) => claim.unread)];
  return (
    claims[0] && {
      remarks: withoutRepeats(remarks),
      unread: withoutRepeats(unread),
      omitted: sumOf('omitted'),
      omittedForPerson: sumOf('omittedForPerson'),
    }
  );
}

/** A test that keeps its id and moves to another shard looks new there, though the shard it left saw it pass. */
function withoutMovedProofs(tests: TestFindings): TestFindings {
  const [retired, removed] = [new Set(tests.retired), new Set(tests.removed)];
  const old = new Set(tests.unloadable.filter((id) => removed.has(id)));
  const isProof = (id: string) => !retired.has(id) && !old.has(id);
  return { ...tests, proving: tests.proving.filter(isProof), unloadable: tests.unloadable.filter(isProof) };
}

/** The verdict of a whole job, from those of all its shards. It adds the rules that no one shard can answer for. */
export function allShards(job: TestJob, verdicts: RunsVerdict[]): RunsVerdict {
  const said = allOf(verdicts);
  const [findings, notes]: [Finding[], Note[]] = [withoutRepeats(said.findings), withoutRepeats(said.notes)];
  const parts = verdicts.flatMap(({ passed }) => passed ?? []);
  const [first] = parts;
  if (!first || parts.length < verdicts.length) return { findings, notes, passed: null };
  const found = allTestFindings(parts.flatMap((part) => part.tests ?? []));
  const tests = found ? withoutMovedProofs(found) : null;
  if (parts.every(({ anyPassed }) => !anyPassed))
    findings.push(
      finding('no-tests-ran', `${job.messagePrefix}in the test ${quote(job.command)}, not one test passed`),
    );
  else if (mustFailFirst(job) && tests?.proving.length === 0)
    findings.push(finding('test-already-passes', `${job.messagePrefix}no test was seen to go from failing to passing`));
  const strength = allStrength(parts.flatMap((part) => part.strength ?? []));
  return {
    findings,
    notes,
    passed: findings.length > 0 ? null : { ...first, runs: parts.flatMap(({ runs }) => runs), tests, strength },
  };
}
