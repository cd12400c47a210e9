import type { FindingCode } from '../../core/codes.js';
import { type Finding, finding, reportOfError } from '../../core/findings.js';
import type { Parsed } from '../../core/input/document.js';
import { inWords, type WorkingFile } from '../../core/objects/file-state.js';
import type { KindAt } from '../../core/plan/paths.js';
import { coveredPaths } from '../../core/policy/globs.js';
import type { Policy, Tool } from '../../core/policy/policy.js';
import { type CommandEnd, commandFindings, conditionFindings, type Observation } from './conditions.js';
import { argumentFindings, listedCall, type ToolCall } from './proposal.js';

export type CallEnd = CommandEnd & { outputBytes: number; outputSha256: string };

/** Acts in the user's checkout, and says what it saw. Each step is asked for only once every earlier one has passed. */
export interface ToolObserver {
  kindAt: KindAt;
  /** False while another tool holds the lock. */
  takeLock(): Promise<boolean>;
  /** Null for a tool that has no dry run. */
  dryRun(tool: Tool): Promise<(CommandEnd & { changedFiles: WorkingFile[] }) | null>;
  before(tool: Tool): Promise<Observation[]>;
  /** Also notes what `changed` conditions will be compared with. */
  justBeforeCall(tool: Tool): Promise<Observation[]>;
  call(call: ToolCall): Promise<CallEnd>;
  after(tool: Tool): Promise<{ conditions: Observation[]; changedFiles: WorkingFile[] }>;
}

export type ToolVerdict =
  { outcome: 'accepted' | 'dry-run' } | { outcome: 'rejected'; step: number; findings: readonly Finding[] };

type Step = [number: number, faults: () => Promise<Finding[]>];

const STEP_OF_THE_CALL = 5;
const MAX_STRAY_WRITES = 100;

/** The six steps, in order. The first fault ends them, and an error on the way is a fault. */
export async function decide(
  proposal: Parsed,
  policy: Policy,
  observer: ToolObserver,
  { dryRunOnly }: { dryRunOnly: boolean },
): Promise<ToolVerdict> {
  const { call, findings } = listedCall(proposal, policy);
  if (!call) return { outcome: 'rejected', step: 1, findings };
  for (const [step, faults] of [
    ...stepsBeforeCall(call, policy, observer),
    ...(dryRunOnly ? [] : stepsOfCall(call, observer)),
  ]) {
    const found = await faults().catch((error: unknown) => findingsOfError(error, step));
    if (found.length > 0) return { outcome: 'rejected', step, findings: found };
  }
  return { outcome: dryRunOnly ? 'dry-run' : 'accepted' };
}

function stepsBeforeCall(call: ToolCall, policy: Policy, observer: ToolObserver): Step[] {
  const { tool } = call;
  return [
    [2, async () => argumentFindings(call, policy, observer.kindAt)],
    [3, async () => (tool.writes.length === 0 || (await observer.takeLock()) ? [] : [lockIsHeld()])],
    [
      3,
      async () => {
        const end = await observer.dryRun(tool);
        return end
          ? [
              ...commandFindings('the dry run', end, 'dry-run-failed'),
              ...strayWrites(call, end.changedFiles, 'dry-run-failed'),
            ]
          : [];
      },
    ],
    [4, async () => conditionFindings(await observer.before(tool), 'state-unsafe')],
  ];
}

function stepsOfCall(call: ToolCall, observer: ToolObserver): Step[] {
  const { tool, proposal } = call;
  let outputBytes = Number.POSITIVE_INFINITY;
  return [
    [4, async () => conditionFindings(await observer.justBeforeCall(tool), 'state-unsafe')],
    [
      5,
      async () => {
        const end = await observer.call(call);
        outputBytes = end.outputBytes;
        return commandFindings(proposal.tool, end, 'tool-failed');
      },
    ],
    [
      6,
      async () => {
        const { conditions, changedFiles } = await observer.after(tool);
        return [
          ...conditionFindings(conditions, 'postcondition-failed'),
          ...outputFindings(call, outputBytes),
          ...strayWrites(call, changedFiles, 'postcondition-failed'),
        ];
      },
    ],
  ];
}

function findingsOfError(error: unknown, step: number): Finding[] {
  const hint = 'the tool may have run, and nothing was undone: look at `git status`.';
  const isCutShort = ({ code }: Finding) => code === 'interrupted' && step >= STEP_OF_THE_CALL;
  return reportOfError(error).findings.map((found) => (isCutShort(found) ? { ...found, hint } : found));
}

function lockIsHeld(): Finding {
  const hint = 'ask again when it has finished. The lock of a killed process lapses in 10 seconds.';
  return finding('state-unsafe', 'another tool that writes holds the lock', { hint });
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
    .map((file) =>
      finding(code, `a file outside the "writes" of ${proposal.tool} changed while it ran`, inWords(file)),
    );
}
