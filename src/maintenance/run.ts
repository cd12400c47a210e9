import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import { expectedFindings, type Report, refusal, report } from '../core/findings.js';
import type { Decision } from '../core/generated/types.js';
import { GATE_VERSION } from '../core/generated/version.js';
import { dig, type Parsed, parseJson } from '../core/input/document.js';
import { LIMITS, tooLarge } from '../core/limits.js';
import type { Policy } from '../core/policy/policy.js';
import { shorten } from '../core/text.js';
import { loadTarget } from '../facts/target/target.js';
import type { Context } from '../git/context.js';
import { loadSigner } from '../signing/keys.js';
import { requireListed } from '../signing/signer.js';
import { readInput } from '../system/input.js';
import type { RequestScope } from '../system/request.js';
import { toolLogFile } from './log.js';
import { logLine } from './log-entry.js';
import { CheckoutObserver } from './observe/observer.js';
import { NO_TOOL, toolQuestion } from './prompt.js';
import { type CallEnd, decide, type ToolVerdict } from './rules/decide.js';

type Source = { request: string } | { file: string } | { proposal: unknown };

export type ToolRunResult = Report<{ decision: Decision; output: string }>;

/** The maintenance gate. */
export async function runTool(
  { request, repository }: Context,
  source: Source,
  options: { base?: string; dryRun?: boolean },
): Promise<ToolRunResult> {
  const root = repository.root();
  const { policy, commit, name } = await loadTarget(repository, options);
  // Nothing runs unless its decision can be signed and logged.
  const signer = loadSigner();
  requireListed(signer, policy.signers, `on ${name}`);
  const log = toolLogFile(repository);
  mkdirSync(dirname(log), { recursive: true });
  appendFileSync(log, '');

  const record = async (verdict: ToolVerdict, proposal: unknown, observer?: CheckoutObserver) => {
    const decision = decisionOf(verdict, proposal, observer?.callEnd, source);
    appendLine(log, await logLine(commit, decision, signer));
    return report(
      { findings: 'findings' in verdict ? verdict.findings : [] },
      { decision, output: observer?.output ?? '' },
    );
  };
  const proposal = await proposalFrom(request, source, policy).catch((error: unknown) => ({
    findings: expectedFindings(error, ['model-no-plan', 'too-large']),
  }));
  if ('findings' in proposal) return record({ outcome: 'rejected', step: 1, findings: proposal.findings }, undefined);

  return request.temp.withFolder(async (tmp) => {
    const observer = new CheckoutObserver({ repository, request, root, stateFolder: dirname(log), tmp });
    const verdict = await decide(proposal, policy, observer, { dryRunOnly: Boolean(options.dryRun) }).finally(() =>
      observer.release(),
    );
    return record(verdict, proposal.value, observer);
  });
}

async function proposalFrom(request: RequestScope, source: Source, policy: Policy): Promise<Parsed> {
  if ('proposal' in source) {
    const bytes = Buffer.from(JSON.stringify(source.proposal));
    if (bytes.length > LIMITS.proposalBytes) throw tooLarge('the proposal', LIMITS.proposalBytes);
    return parseJson(bytes);
  }
  if ('file' in source) return parseJson(await readInput(request, source.file, LIMITS.proposalBytes));
  if (Object.keys(policy.tools).length === 0)
    throw refusal('usage', 'the policy lists no tools', { hint: 'add "tools" to it on the target branch.' });
  const { askModel } = await import('../model/ask.js');
  const value = await askModel(request, toolQuestion(source.request, policy));
  return dig(value, 'tool') === NO_TOOL
    ? { problem: 'names no tool: the model found none that fits the request' }
    : { value };
}

function decisionOf(verdict: ToolVerdict, proposal: unknown, call: CallEnd | undefined, source: Source): Decision {
  const [tool, values, confidence] = ['tool', 'arguments', 'confidence'].map((key) => dig(proposal, key));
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
