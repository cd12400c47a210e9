import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import { expectedFindings, type Finding, type Report, refusal, report, reportOfError } from '../core/findings.js';
import type { Decision } from '../core/generated/types.js';
import { GATE_VERSION } from '../core/generated/version.js';
import { dig, type Parsed, parseJson } from '../core/input/document.js';
import { LIMITS } from '../core/limits.js';
import type { Policy } from '../core/policy/policy.js';
import { shorten } from '../core/text.js';
import { loadTarget } from '../facts/target/target.js';
import { listedSigner, loadKey } from '../signing/keys.js';
import type { Context } from '../steps/context.js';
import { readInput } from '../system/input.js';
import { tidyAbandonedTempFolders, withTempFolder } from '../system/temp-folders.js';
import { toolLogFile } from './log.js';
import { logLine } from './log-entry.js';
import { kindsOnDisk, ToolObserver } from './observe/observer.js';
import { NO_TOOL, toolQuestion } from './prompt.js';
import { decide, type ToolFacts, type ToolVerdict } from './rules/decide.js';

type Source = { request: string } | { file: string };
type FinalVerdict = Exclude<ToolVerdict, { outcome: 'undecided' }>;

const STEP_OF_THE_CALL = 5;

/** The maintenance gate. */
export async function runTool(
  context: Context,
  source: Source,
  options: { base?: string; dryRun?: boolean },
): Promise<Report> {
  const { repository, progress } = context;
  const root = repository.root();
  const { policy, commit, name } = await loadTarget(repository, options);
  // Nothing runs unless its decision can be signed and logged.
  const key = loadKey();
  listedSigner(key, policy.signers, `on ${name}`);
  const log = toolLogFile(repository);
  mkdirSync(dirname(log), { recursive: true });
  appendFileSync(log, '');

  const facts: ToolFacts = {
    proposal: { problem: 'is missing' },
    kindAt: kindsOnDisk(root),
    dryRunOnly: Boolean(options.dryRun),
  };
  const record = (verdict: FinalVerdict, output = '') => {
    const decision = decisionOf(verdict, facts, source);
    appendLine(log, logLine(commit, decision, key));
    return report({ findings: 'findings' in verdict ? verdict.findings : [], decision, output });
  };
  try {
    facts.proposal = await proposalFrom(source, policy, progress);
  } catch (error) {
    return record({ outcome: 'rejected', step: 1, findings: expectedFindings(error, ['model-no-plan', 'too-large']) });
  }
  tidyAbandonedTempFolders();
  return withTempFolder(async (workspace) => {
    const observer = new ToolObserver({ repository, root, stateFolder: dirname(log), workspace, progress });
    return record(await settle(facts, policy, observer), observer.output);
  });
}

async function proposalFrom(source: Source, policy: Policy, progress: Context['progress']): Promise<Parsed> {
  if ('file' in source) return parseJson(await readInput(source.file, LIMITS.proposalBytes));
  if (Object.keys(policy.tools).length === 0)
    throw refusal('usage', 'the policy lists no tools', { hint: 'add "tools" to it on the target branch.' });
  const { askModel } = await import('../model/ask.js');
  const value = await askModel(toolQuestion(source.request, policy), progress);
  return dig(value, 'tool') === NO_TOOL
    ? { problem: 'names no tool: the model found none that fits the request' }
    : { value };
}

/** Observes what the decision asks for, until it has an outcome. An error on the way is a rejection. */
async function settle(facts: ToolFacts, policy: Policy, observer: ToolObserver): Promise<FinalVerdict> {
  let step = 2;
  try {
    for (;;) {
      const verdict = decide(facts, policy);
      if (verdict.outcome !== 'undecided') return verdict;
      step = verdict.step;
      Object.assign(facts, { [verdict.needs]: await observer[verdict.needs](verdict.call) });
    }
  } catch (error) {
    const { findings } = reportOfError(error);
    const hint = 'the tool may have run, and nothing was undone: look at `git status`.';
    const cutShort = ({ code }: Finding) => code === 'interrupted' && step >= STEP_OF_THE_CALL;
    return {
      outcome: 'rejected',
      step,
      findings: findings.map((found) => (cutShort(found) ? { ...found, hint } : found)),
    };
  } finally {
    await observer.release();
  }
}

function decisionOf(verdict: FinalVerdict, { proposal, call }: ToolFacts, source: Source): Decision {
  const [tool, values, confidence] = ['tool', 'arguments', 'confidence'].map((key) => dig(proposal.value, key));
  const rejection = verdict.outcome === 'rejected' ? verdict : undefined;
  return {
    outcome: verdict.outcome,
    step: rejection?.step,
    reasons: (rejection?.findings ?? []).slice(0, 20).map(({ code, message, path }) => ({ code, message, path })),
    request: 'request' in source ? source.request : undefined,
    tool: typeof tool === 'string' ? shorten(tool, 200) : undefined,
    arguments: Array.isArray(values)
      ? values.slice(0, 1000).map((value) => shorten(typeof value === 'string' ? value : JSON.stringify(value), 1024))
      : undefined,
    confidence: Number.isFinite(confidence) ? Number(confidence) : undefined,
    exitCode: call?.exitCode,
    outputSha256: call?.outputSha256,
    signedAt: new Date().toISOString(),
    gateVersion: GATE_VERSION,
  };
}

/** One write in append mode, which other writers can't split. A line that a crash cut short must not swallow this one. */
function appendLine(file: string, line: string): void {
  const descriptor = openSync(file, 'a+');
  try {
    const { size } = fstatSync(descriptor);
    const lastByte = Buffer.from('\n');
    if (size > 0) readSync(descriptor, lastByte, 0, 1, size - 1);
    appendFileSync(descriptor, lastByte.includes('\n') ? line : `\n${line}`);
  } finally {
    closeSync(descriptor);
  }
}
