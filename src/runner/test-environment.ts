import { delimiter, join } from 'node:path';
import { type Note, refusal } from '../core/findings.js';
import { withoutEvidence } from '../core/objects/ids.js';
import { argvOf } from '../core/policy/command.js';
import type { NeededRun, ObservedRun, Role, TestJob } from '../core/runs/session.js';
import { listWorktrees, mainCheckoutAmong } from '../git/read/worktrees.js';
import type { Repository } from '../git/repository.js';
import { commandEnvironment, type Variables } from '../system/environment.js';
import { isInside } from '../system/files.js';
import { Baselines, baselinesFolder } from './baselines.js';
import type { Checkout, CheckoutOptions, CheckoutSource } from './checkout/checkout.js';
import { copiedCheckouts } from './checkout/copied-checkouts.js';
import { movePaths } from './dependencies/relink.js';
import type { Launch } from './results/collect.js';
import { chooseSandbox, type SandboxChoice } from './sandbox/choose.js';
import { hostPolicy } from './sandbox/host-paths.js';
import type { SandboxPolicy } from './sandbox/sandbox.js';
import { runUnsandboxed } from './sandbox/unsandboxed.js';

const DOING: Record<Role, string> = {
  setup: 'Setting up',
  baseline: 'Testing the target',
  'old-tests': "Running the target's tests on the new code",
  'fail-first': 'Testing without the change',
  test: 'Testing',
  check: 'Checking',
  probe: 'Testing with one edit undone',
};

/** Performs runs, one at a time, and says what it saw. It decides nothing. */
export class TestEnvironment {
  private source?: CheckoutSource;
  private baselines?: Baselines;

  private constructor(
    private readonly options: CheckoutOptions,
    private readonly choice: SandboxChoice,
    private readonly workspace: string,
  ) {}

  /** `workspace` is an empty folder. The checkout is made when the first run needs it. */
  static async open(repository: Repository, job: TestJob, keyFiles: string[], workspace: string) {
    const { contract, baseCommit, edits } = job;
    const choice = await chooseSandbox(repository.request, contract.sandbox);
    const found = await listWorktrees(repository);
    const mainCheckout = mainCheckoutAmong(found, repository);
    if (isInside(mainCheckout, workspace)) {
      throw refusal('setup-failed', 'the temporary folder is inside the checkout', {
        hint: 'set TMPDIR to a folder outside it.',
      });
    }
    const [plannedPaths, worktrees] = [edits.map(({ path }) => path), found.map(({ path }) => path)];
    const options = { repository, contract, baseCommit, plannedPaths, mainCheckout, worktrees, keyFiles };
    return new TestEnvironment(options, choice, workspace);
  }

  /** As a receipt names it. */
  get sandboxName(): string {
    return this.choice.sandbox?.name ?? 'none';
  }

  get notes(): Note[] {
    return [...this.choice.notes, ...(this.source?.notes ?? [])];
  }

  async perform(run: NeededRun, options: { isLast: boolean }): Promise<ObservedRun> {
    const recalled = run.mayBeRemembered && (await this.recall(run.command));
    if (recalled) return recalled;
    this.source ??= await copiedCheckouts(this.options, this.workspace);
    this.options.repository.request.listener.progress(`${DOING[run.role]}: ${run.command}`);
    const execute = (checkout: Checkout) => this.execute(run, checkout);
    if (run.role === 'setup') return this.source.withBase(execute);
    const observed = await this.source.withEdits(run.edits, options, execute);
    if (run.role === 'baseline') this.baselines?.remember(observed);
    return observed;
  }

  /** Once a change has landed, the run that tested it is the next change's baseline. */
  rememberAsBaseline(runs: ObservedRun[]): void {
    for (const run of runs.filter(({ role }) => role === 'test')) this.baselines?.remember(run);
  }

  private async recall(command: string): Promise<ObservedRun | undefined> {
    const { repository, contract, baseCommit } = this.options;
    const { objects } = repository;
    this.baselines = await Baselines.open(this.options, this.sandboxName, commandEnvironment(contract.env, contract));
    return this.baselines.recall(
      withoutEvidence(await objects.tree((await objects.commit(baseCommit)).tree)).id,
      command,
    );
  }

  private async execute(run: NeededRun, checkout: Checkout): Promise<ObservedRun> {
    const { role, command, only = null } = run;
    const { repository, contract } = this.options;
    const { request } = repository;
    const env = this.variablesFor(role, checkout);
    const invocation = {
      argv: argvOf(command),
      cwd: checkout.path,
      env,
      timeoutSeconds: run.timeoutSeconds ?? contract.timeoutSeconds,
    };
    const launch: Launch = (planned, reach) =>
      request.temp.withFolder((tmp) => {
        const policy = this.sandboxPolicyFor(role, checkout, env, tmp);
        policy.writable.push(...reach.writable);
        policy.readable.push(...reach.readable);
        return (this.choice.sandbox?.run ?? runUnsandboxed)(request, planned, policy);
      });

    await request.stopIfCancelled();
    const source = role === 'setup' || role === 'check' ? undefined : contract.results;
    const keepGoing = role !== 'test' || contract.quarantine.length > 0;
    const {
      startError = null,
      status: _status,
      ...outcome
    } = source
      ? await (await import('./results/collect.js')).runAndCollect(
          request,
          { source, checkout, only, keepGoing },
          invocation,
          launch,
        )
      : { ...(await launch(invocation, { writable: [], readable: [] })), results: null };
    const narrowed = only !== null && Boolean(outcome.results?.canNarrow);
    return {
      ...outcome,
      role,
      command,
      startError,
      narrowed,
      remembered: false,
      tree: checkout.tree,
      leftovers: await checkout.leftovers(),
    };
  }

  private hasNetwork(role: Role): boolean {
    return role === 'setup' || this.options.contract.network;
  }

  /** What led to the main checkout, such as an activated venv on PATH, leads to this one. */
  private variablesFor(role: Role, { path, pythonFolder }: Checkout): Variables {
    const { contract, mainCheckout } = this.options;
    const env = commandEnvironment(contract.env, { network: this.hasNetwork(role) });
    for (const [name, value] of Object.entries(env)) {
      if (name !== 'HOME') env[name] = movePaths(value, mainCheckout, path);
    }
    if (pythonFolder) env.PYTHONPATH = [pythonFolder, env.PYTHONPATH].filter(Boolean).join(delimiter);
    return env;
  }

  /** Setup runs the target's code, so it may write the checkout's .git and read registry settings. */
  private sandboxPolicyFor(role: Role, checkout: Checkout, env: Variables, tmp: string): SandboxPolicy {
    const { repository, contract, worktrees, keyFiles } = this.options;
    const isSetup = role === 'setup';
    // Setup downloads into the throwaway home, where the user's read-only caches would be in its way.
    const host = hostPolicy(env, {
      registrySettings: isSetup,
      packageCaches: contract.setup.length === 0,
      network: this.hasNetwork(role),
    });
    return {
      ...host,
      writable: [checkout.path],
      readOnly: isSetup ? [] : [join(checkout.path, '.git')],
      home: checkout.home,
      tmp,
      hiddenFolders: [...host.hiddenFolders, repository.paths.commonDir, baselinesFolder(), ...worktrees],
      hiddenFiles: [...host.hiddenFiles, ...keyFiles],
      readable: [...host.readable, ...checkout.readable, ...(checkout.pythonFolder ? [checkout.pythonFolder] : [])],
    };
  }
}
