import type { FindingCode } from '../../core/codes.js';
import { type Finding, finding } from '../../core/findings.js';
import type { Parsed } from '../../core/input/document.js';
import type { WorkingFile } from '../../core/judge/facts.js';
import type { KindAt } from '../../core/plan/paths.js';
import { coveredPaths } from '../../core/policy/globs.js';
import type { Policy } from '../../core/policy/policy.js';
import { type CommandEnd, commandFindings, conditionFindings, type Observation } from './conditions.js';
import { argumentFindings, listedCall, type ToolCall } from './proposal.js';

/** What can be known only by acting, in the order in which it is asked for. */
export interface ToolObservations {
  lock: 'taken' | 'held';
  /** Null for a tool that has no dry run. */
  dryRun: (CommandEnd & { changedFiles: WorkingFile[] }) | null;
  before: Observation[];
  beforeAgain: Observation[];
  call: CommandEnd & { outputBytes: number; outputSha256: string };
  after: { conditions: Observation[]; changedFiles: WorkingFile[] };
}

export interface ToolFacts extends Partial<ToolObservations> {
  proposal: Parsed;
  kindAt: KindAt;
  dryRunOnly: boolean;
}

export type ToolVerdict =
  | { outcome: 'accepted' | 'dry-run' }
  | { outcome: 'rejected'; step: number; findings: Finding[] }
  | { outcome: 'undecided'; step: number; needs: keyof ToolObservations; call: ToolCall };

const MAX_STRAY_WRITES = 100;

/** The six steps. It asks for each observation only once every earlier step has passed, so nothing runs too soon. */
export function decide(facts: ToolFacts, policy: Policy): ToolVerdict {
  const { call, findings } = listedCall(facts.proposal, policy);
  if (!call) return { outcome: 'rejected', step: 1, findings };
  const { tool, proposal } = call;

  const reject = (step: number, found: Finding[]): ToolVerdict | undefined =>
    found.length > 0 ? { outcome: 'rejected', step, findings: found } : undefined;
  const check = <Name extends keyof ToolObservations>(
    step: number,
    needs: Name,
    faults: (seen: ToolObservations[Name]) => Finding[],
  ): ToolVerdict | undefined => {
    const seen = (facts as Partial<ToolObservations>)[needs];
    return seen === undefined ? { outcome: 'undecided', step, needs, call } : reject(step, faults(seen));
  };

  return (
    reject(2, argumentFindings(call, policy, facts.kindAt)) ??
    (tool.writes.length > 0 ? check(3, 'lock', lockFindings) : undefined) ??
    check(3, 'dryRun', (end) =>
      end
        ? [
            ...commandFindings('the dry run', end, 'dry-run-failed'),
            ...strayWrites(call, end.changedFiles, 'dry-run-failed'),
          ]
        : [],
    ) ??
    check(4, 'before', (seen) => conditionFindings(seen, tool, 'state-unsafe')) ??
    (facts.dryRunOnly ? { outcome: 'dry-run' } : undefined) ??
    check(4, 'beforeAgain', (seen) => conditionFindings(seen, tool, 'state-unsafe')) ??
    check(5, 'call', (end) => commandFindings(proposal.tool, end, 'tool-failed')) ??
    check(6, 'after', ({ conditions, changedFiles }) => [
      ...conditionFindings(conditions, tool, 'postcondition-failed'),
      ...outputFindings(call, facts.call?.outputBytes ?? Number.POSITIVE_INFINITY),
      ...strayWrites(call, changedFiles, 'postcondition-failed'),
    ]) ?? { outcome: 'accepted' }
  );
}

function lockFindings(lock: ToolObservations['lock']): Finding[] {
  if (lock === 'taken') return [];
  const hint = 'ask again when it has finished. The lock of a killed process lapses in 10 seconds.';
  return [finding('state-unsafe', 'another tool that writes holds the lock', { hint })];
}

function outputFindings({ proposal, tool }: ToolCall, outputBytes: number): Finding[] {
  if (outputBytes <= tool.maxOutputBytes) return [];
  return [
    finding(
      'postcondition-failed',
      `${proposal.tool} printed ${outputBytes} bytes; "maxOutputBytes" is ${tool.maxOutputBytes}`,
    ),
  ];
}

function strayWrites({ proposal, tool }: ToolCall, changedFiles: WorkingFile[], code: FindingCode): Finding[] {
  const mayWrite = coveredPaths(tool.writes);
  return changedFiles
    .filter(({ path }) => !mayWrite(path))
    .slice(0, MAX_STRAY_WRITES)
    .map((file) => finding(code, `a file outside the "writes" of ${proposal.tool} changed while it ran`, file));
}
