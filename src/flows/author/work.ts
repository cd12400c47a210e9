import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { AgentCheckout } from '../../agent-work/agent-checkout.js';
import { MAX_FEEDBACK } from '../../agent-work/feedback.js';
import { finishWork, leftUnfinished, removeIfAllIsSigned } from '../../agent-work/finish.js';
import type { NewWork, OpenWork } from '../../agent-work/open.js';
import { openNewWork, reopenWork } from '../../agent-work/open.js';
import { requireSafeToWrite } from '../../agent-work/sandbox-policy.js';
import { lockWork, readRecord } from '../../changes/branches/work-record.js';
import type { ChangeResult } from '../../changes/verify/result.js';
import type { Note, RefusedFields, Report } from '../../core/findings.js';
import { note, refusal, reportOfError } from '../../core/findings.js';
import type { Argv } from '../../core/policy/command.js';
import { chosenContract } from '../../core/policy/policy.js';
import { quote, shellWord } from '../../core/text.js';
import type { Context } from '../../git/context.js';
import { causeOfEnd } from '../../git/context.js';
import { listWorktrees, mainCheckoutAmong } from '../../git/read/worktrees.js';
import { chooseAgentSandbox } from '../../runner/sandbox/choose.js';
import { runningWork } from '../../system/environment.js';
import { findOnPath, isInside, realLocation } from '../../system/files.js';

export interface WorkOptions extends NewWork {
  writable?: string[];
  feedback?: string;
  json?: boolean;
}

/** `worktree` is there unless the checkout was removed. */
export type WorkResult = Report<{ worktree?: string } & (ChangeResult | RefusedFields)>;

/** From a goal to a signed branch, with a coding agent in between. Without a command it only finishes the change. */
export async function work(
  context: Context,
  change: { goal: string } | { continue: string },
  given: string[],
  options: WorkOptions,
): Promise<WorkResult> {
  const { request, repository, cwd } = context;
  if (runningWork()) throw refusal('usage', '`gate work` is already running around this command');
  const command = commandOf(given, cwd);
  if (options.feedback !== undefined && ('goal' in change || !command))
    throw refusal('usage', '--feedback needs --continue, and the command of an agent to tell it to');
  if ((options.feedback?.length ?? 0) > MAX_FEEDBACK)
    throw refusal('usage', `--feedback takes up to ${MAX_FEEDBACK} characters`, {
      hint: 'put the rest in a file, and name that.',
    });
  const writable = (options.writable ?? []).map((path) => resolve(cwd, path));
  await requireSafeToWrite(repository, writable);
  const opened =
    'goal' in change ? await openNewWork(context, change.goal, options) : await reopenWork(context, change.continue);
  const { id, branch, checkout } = opened;

  const notes = [...opened.notes];
  try {
    const signed = await workAndSign(context, opened, {
      command,
      writable,
      json: options.json,
      feedback: options.feedback,
      notes,
    });
    return { ...signed, notes: [...notes, ...signed.notes], worktree: existsSync(checkout) ? checkout : undefined };
  } catch (error) {
    const failure = reportOfError(await causeOfEnd(request, error));
    const again = `gate work --continue ${id}${given.length > 0 ? ` -- ${given.map(shellWord).join(' ')}` : ''}`;
    const hint = `to let the agent go on, run \`${again}\`. Or go to that folder, where the hints above apply, and finish with \`gate work --continue ${id}\`.`;
    const kept = note('work-kept', `${branch} and all its work are kept`, { path: checkout, hint });
    return { ...failure, notes: [...notes, ...failure.notes, kept], id, branch, worktree: checkout };
  }
}

interface Session {
  command: Argv | undefined;
  writable: string[];
  feedback?: string;
  json?: boolean;
  /** Grows, so that a refusal has them too. */
  notes: Note[];
}

async function workAndSign(context: Context, opened: OpenWork, session: Session): Promise<ChangeResult> {
  const { request, repository, cwd } = context;
  const { id, branch, checkout, target, contractName } = opened;
  const { command, writable, notes } = session;
  const lock = await lockWork(request, checkout, id);
  const prepareAgentCheckout = async (folder: string) => {
    const { sandbox, notes: unsandboxed } = await chooseAgentSandbox(
      request,
      chosenContract(target.policy, contractName).sandbox,
    );
    const mainCheckout = mainCheckoutAmong(await listWorktrees(repository), repository);
    const needed = [findOnPath(command?.[0] ?? '') ?? '', ...(command ?? [])].filter((word) => isAbsolute(word));
    // Read again: whoever held the lock may have changed it.
    const record = readRecord(checkout) ?? opened.record;
    const agentCheckout = new AgentCheckout({
      repository,
      mainCheckout,
      checkout,
      branch,
      record,
      folder,
      sandbox,
      writable,
      needed,
      feedback: session.feedback,
    });
    notes.push(...(await agentCheckout.handOver(opened)));
    if (command) {
      // What the checkout lacks must be known before the agent spends its time.
      const lacking = opened.notes.filter(({ code }) => code === 'manual-step' || code === 'link-unmatched');
      const warnings = [...lacking, ...unsandboxed, ...(await agentCheckout.notesOnNesting())];
      notes.push(...unsandboxed);
      request.listener.announce([
        `Working on ${branch}, in ${checkout}`,
        ...warnings.flatMap(({ message, path, hint }) => [
          `Note: ${message}${path ? ` (${path})` : ''}`,
          `Hint: ${hint}`,
        ]),
      ]);
    }
    return agentCheckout;
  };
  return request.temp
    .withFolder(async (folder) => {
      const agentCheckout = await prepareAgentCheckout(folder);
      const exitCode = command ? await agentCheckout.runAgent(command, Boolean(session.json)) : 0;
      await request.stopIfCancelled();
      lock.assertHeld();
      const collected = await agentCheckout.collect();
      notes.push(...collected.notes);
      if (exitCode !== 0) throw refusal('agent-failed', `${command?.[0]} ended with exit ${exitCode}`);
      if (collected.state !== 'ready') throw leftUnfinished(branch, collected.state);
      const signed = await finishWork(request, opened, agentCheckout).catch((error: unknown) => {
        agentCheckout.rememberVerdict(reportOfError(error).findings);
        throw error;
      });
      agentCheckout.rememberVerdict(signed.findings);
      if (!isInside(checkout, realLocation(cwd)))
        notes.push(...(await removeIfAllIsSigned(context, opened, agentCheckout, signed)));
      return signed;
    })
    .finally(() => lock.release());
}

/** A relative path means what it means in the user's shell. */
function commandOf([program, ...args]: string[], cwd: string): Argv | undefined {
  if (program === undefined) return undefined;
  const path = program.includes('/') ? resolve(cwd, program) : findOnPath(program);
  if (path && existsSync(path)) return [program.includes('/') ? path : program, ...args];
  throw refusal('command-not-found', `${quote(program)} was not found`, {
    hint: 'install the agent, or give its path.',
  });
}
