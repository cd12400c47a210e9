import { rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isatty } from 'node:tty';
import type { Launch } from '../agents/agent.js';
import { agentOfProgram } from '../agents/known.js';
import type { WorkRecord } from '../changes/branches/work-record.js';
import { recordAgent, writeRecord } from '../changes/branches/work-record.js';
import { submodulesHoldWork } from '../changes/branches/worktree-submodules.js';
import type { Finding, Note } from '../core/findings.js';
import { note, refusal } from '../core/findings.js';
import type { Argv } from '../core/policy/command.js';
import { shellWord } from '../core/text.js';
import { isAgentCheckout } from '../git/agent-checkout.js';
import { git, gitIn } from '../git/process.js';
import { HEADS } from '../git/read/refs.js';
import { pathsInTree } from '../git/read/tracked-files.js';
import type { Repository } from '../git/repository.js';
import { treeWithWorkingFiles } from '../git/write/commits.js';
import type { Sandbox } from '../runner/sandbox/sandbox.js';
import { runAttached } from '../system/attached-process.js';
import type { Variables } from '../system/environment.js';
import { agentEnvironment } from '../system/environment.js';
import { FileEditor } from '../system/file-editor.js';
import { GATE_SCRIPT } from '../system/package.js';
import type { Outcome } from '../system/process.js';
import { runProcess } from '../system/process.js';
import { feedbackFor, refusalInWords } from './feedback.js';
import type { AgentTip, InSandbox } from './git/agent-git.js';
import { AgentGit } from './git/agent-git.js';
import { makeMissingStores, storeVariables } from './package-stores.js';
import type { AgentPaths } from './sandbox-policy.js';
import { agentPolicy, makeStateOf } from './sandbox-policy.js';
import { redirectedVariables } from './variables.js';

const GIT_TIMEOUT_SECONDS = 3600;

export interface AgentCheckoutOptions extends AgentPaths {
  branch: string;
  record: WorkRecord;
  /** Lasts as long as the run. */
  folder: string;
  sandbox: Sandbox | null;
  /** `--feedback` */
  feedback?: string;
}

/** A change's checkout, as an agent is let into it, and as its work comes out again. */
export class AgentCheckout {
  /** Null without a sandbox: the agent then uses the user's own git folder. */
  private readonly agentGit: AgentGit | null;
  private readonly env: Variables;
  /** How a `gate` that the agent starts knows that it is under `gate work`. */
  private readonly workVariables: Variables;

  constructor(private readonly options: AgentCheckoutOptions) {
    const { repository, checkout, branch, sandbox, record, folder } = options;
    this.agentGit = sandbox && new AgentGit(repository, checkout, branch, (argv, more) => this.inSandbox(argv, more));
    this.workVariables = {
      GATE_WORK: sandbox ? 'sandboxed' : 'open',
      GATE_GOAL: record.goal,
      GATE_FEEDBACK: feedbackFor(record.refusal, options.feedback),
      GATE_WORK_CONTRACT: record.contract ?? '',
    };
    this.env = {
      ...agentEnvironment(sandbox !== null),
      ...(sandbox && { TMPDIR: '/tmp' }),
      PATH: [join(folder, 'bin'), process.env.PATH].join(delimiter),
      PWD: checkout,
      ...this.workVariables,
    };
  }

  get record(): WorkRecord {
    return this.options.record;
  }

  /** For the next agent. With no findings, the work was signed. */
  rememberVerdict(findings: readonly Finding[]): void {
    const { checkout, record } = this.options;
    record.refusal = findings.length === 0 ? undefined : (refusalInWords(findings) ?? record.refusal);
    writeRecord(checkout, record);
  }

  /** Gives the branch to the agent's git. First it saves what a run that was killed has left there. */
  async handOver({ isRestored }: { isRestored?: boolean }): Promise<Note[]> {
    const { checkout, record } = this.options;
    await this.agentGit?.createIfMissing();
    const { notes } = await this.collect(isRestored);
    if (!this.agentGit) return notes;
    await this.agentGit.bringBranchesIn();
    record.handedOver = await this.tip();
    writeRecord(checkout, record);
    return notes;
  }

  /** Gives its exit code. */
  async runAgent(command: Argv, outputToStderr: boolean): Promise<number> {
    const { repository, checkout, folder, record } = this.options;
    record.agentSandbox = this.agentGit !== null && record.agentSandbox !== false;
    writeRecord(checkout, record);
    const redirected = redirectedVariables(this.env, this.options);
    const run = {
      gate: shellWord(this.writeGateCommand()),
      prompt: `Goal: ${record.goal}\n\n${this.workVariables.GATE_FEEDBACK}`.trimEnd(),
      checkout,
      mainCheckout: this.options.mainCheckout,
      folder,
      path: redirected.PATH ?? '',
      gitDir: this.agentGit?.gitDir,
    };
    const agent = agentOfProgram(command[0]);
    if (agent && this.agentGit) makeStateOf(agent);
    const stores = this.agentGit ? await this.prepareStores() : undefined;
    const { argv, env, leftover }: Launch = agent?.launch(command, run) ?? { argv: command };
    // Only a person at a terminal is asked.
    const withdrawTrust = isatty(0) ? await agent?.shareTrust?.(repository.request, run) : undefined;
    try {
      const invocation = {
        argv: await this.confined(this.options.sandbox?.withSignals(argv) ?? argv, stores?.hasLayers),
        cwd: checkout,
        env: { ...this.env, ...redirected, ...stores?.env, ...env },
        outputToStderr,
        onStart: (pid: number) => recordAgent(checkout, pid),
      };
      return await runAttached(repository.request, invocation);
    } finally {
      if (withdrawTrust) await repository.request.undoDespiteCancel(withdrawTrust);
      if (leftover) rmSync(leftover, { recursive: true, force: true });
      repository.forgetRefsAndSettings();
    }
  }

  /** Puts the agent's commits on the user's branch. A checkout that has just been restored gets their files too. */
  async collect(isRestored = false): Promise<{ state: AgentTip['state']; notes: Note[] }> {
    const { record, branch } = this.options;
    if (record.handedOver === undefined) return { state: 'ready', notes: [] };
    if (!this.agentGit)
      throw refusal(
        'sandbox-unavailable',
        "the last agent's commits can be fetched only in a sandbox, and there is none now",
      );
    const { commit, state } = await this.agentGit.fetchTip();
    const tip = await this.tip();
    const hasDiverged = ![record.handedOver, commit].includes(tip) && commit !== record.handedOver;
    if (tip === record.handedOver || tip === commit) await this.moveBranch(tip, commit, isRestored);
    await this.agentGit.bringBranchesIn();
    record.handedOver = undefined;
    await this.unsharedWork();
    const message = `${branch} has moved meanwhile, so the agent's commits are not on it. Their edits are in the checkout`;
    const hint = `\`git log ${commit}\` shows those commits.`;
    return { state, notes: hasDiverged ? [note('branch-moved', message, { hint })] : [] };
  }

  /** Commits, tags and stashes that only this checkout has, in words. The record tells `gate discard` of them too. */
  async unsharedWork(): Promise<string | undefined> {
    const { repository, checkout, record } = this.options;
    // What a sandboxed agent has written can be looked into only in a sandbox.
    if (!this.agentGit && isAgentCheckout(checkout)) return record.aside;
    const run = this.agentGit ? (argv: Argv) => this.inSandbox(argv) : undefined;
    const inSubmodule = (await submodulesHoldWork(repository.request, checkout, run))
      ? 'work inside a submodule'
      : undefined;
    record.aside = (await this.agentGit?.unsharedWork()) ?? inSubmodule;
    writeRecord(checkout, record);
    return record.aside;
  }

  /** The branch's tree with these files as they are on disk. `worktree` is the checkout's own repository. */
  async treeWith(worktree: Repository, paths: string[]): Promise<string> {
    if (!this.agentGit) return treeWithWorkingFiles(worktree, await this.tip(), paths);
    await this.agentGit.bringBranchesIn();
    return this.agentGit.fetchTreeWith(paths);
  }

  /** As root, and under some security modules, a sandbox can't hold another. */
  async notesOnNesting(): Promise<Note[]> {
    const { sandbox } = this.options;
    if (!sandbox || (await this.inSandbox(sandbox.trial())).exitCode === 0) return [];
    const remedy = process.getuid?.() === 0 ? 'run gate as an ordinary user' : 'allow nested user namespaces';
    const hint = `if the agent's own sandbox fails, ${remedy}, or switch that one off: gate's still holds.`;
    return [note('manual-step', 'here a sandbox cannot start a full sandbox inside itself', { hint })];
  }

  private async tip(): Promise<string> {
    return git(this.options.repository, ['rev-parse', '--verify', HEADS + this.options.branch]);
  }

  private async moveBranch(from: string, to: string, withFiles: boolean): Promise<void> {
    const { repository, checkout, branch } = this.options;
    const location = gitIn(repository.request, checkout);
    await git(location, ['update-ref', '-m', 'gate work', HEADS + branch, to, from]);
    await git(location, ['read-tree', '--reset', ...(withFiles ? ['-u'] : []), to]);
    repository.forgetRefsAndSettings();
  }

  /** This very gate, whatever is on PATH. Some agents drop variables, so it sets its own. */
  private writeGateCommand(): string {
    const { folder } = this.options;
    const exports = Object.entries(this.workVariables).map(([name, value]) => `export ${name}=${shellWord(value)}\n`);
    const file = join(folder, 'bin/gate');
    const script = `#!/bin/sh\n${exports.join('')}exec ${[process.execPath, GATE_SCRIPT].map(shellWord).join(' ')} "$@"\n`;
    new FileEditor(folder).write(file, script, 0o755);
    return file;
  }

  private async prepareStores(): Promise<{ hasLayers: boolean; env: Variables }> {
    const { repository, mainCheckout } = this.options;
    makeMissingStores(mainCheckout);
    // Only trying can tell: it takes bubblewrap 0.10, and a kernel and a file system that allow it.
    const trial = { argv: await this.confined(['true'], true), cwd: '/', env: this.env, timeoutSeconds: 60 };
    const { exitCode } = await runProcess(repository.request, trial);
    const usesPnpm = (await pathsInTree(repository, await this.tip())).some((path) => path.endsWith('pnpm-lock.yaml'));
    return { hasLayers: exitCode === 0, env: storeVariables(mainCheckout, usesPnpm) };
  }

  private async confined(argv: Argv, hasLayers = false): Promise<Argv> {
    const { sandbox, checkout, folder, needed } = this.options;
    if (!sandbox) return argv;
    const policy = await agentPolicy({ ...this.options, needed: [...needed, folder], hasLayers }, this.env);
    return sandbox.aroundAgent(argv, checkout, policy, folder);
  }

  private async inSandbox(argv: Argv, more: Parameters<InSandbox>[1] = {}): Promise<Outcome> {
    const invocation = {
      argv: await this.confined(argv),
      cwd: '/',
      env: this.env,
      timeoutSeconds: GIT_TIMEOUT_SECONDS,
    };
    return runProcess(this.options.repository.request, { ...invocation, ...more });
  }
}
