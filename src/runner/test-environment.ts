import { join } from 'node:path';
import { type Note, refusal } from '../core/findings.js';
import { withoutEvidence } from '../core/objects/ids.js';
import { argvOf } from '../core/policy/command.js';
import type { NeededRun, ObservedRun, Role, TestJob } from '../core/runs/session.js';
import { listWorktrees, mainCheckoutAmong } from '../git/read/worktrees.js';
import type { Repository } from '../git/repository.js';
import { commandEnvironment } from '../system/environment.js';
import { isInside } from '../system/files.js';
import { Baselines } from './baselines.js';
import type { Checkout, CheckoutOptions, CheckoutSource } from './checkout/checkout.js';
import { copiedCheckouts } from './checkout/copied-checkouts.js';
import { durationMemory } from './durations.js';
import type { Launch } from './results/collect.js';
import { chooseSandbox, type SandboxChoice } from './sandbox/choose.js';
import { runUnsandboxed } from './sandbox/unsandboxed.js';
import { downloads, sandboxPolicyFor, variablesFor, workingFolder } from './surroundings.js';

const DOING: Record<Role, string> = {
  setup: 'Setting up',
  install: "Installing the change's dependencies",
  baseline: 'Testing the target',
  'old-tests': "Running the target's tests on the new code",
  'fail-first': 'Testing without the change',
  test: 'Testing',
  check: 'Checking',
  probe: 'Testing with one edit undone',
};

/** These run the target's code, so they keep its dependencies. */
const ON_TARGET_CODE: Role[] = ['setup', 'baseline', 'fail-first'];

/** Performs runs, one at a time, and says what it saw. It decides nothing. */
export class TestEnvironment {
  private source?: CheckoutSource;
  private baselines?: Baselines;
  private hasInstalled = false;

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
    const { role, command, edits, only } = run;
    const duration = durationMemory(this.options.mainCheckout, this.options.contract.cwd, role, command, !only);
    this.options.repository.request.listener.progress(`${DOING[role]}: ${command}`, duration.recall());
    const execute = async (checkout: Checkout) => {
      const observed = await this.execute(run, checkout);
      duration.remember(observed.durationMs);
      return observed;
    };
    if (role === 'setup') return this.source.withBase(execute);
    this.hasInstalled ||= role === 'install';
    if (role === 'install') return this.source.withInstall(edits, execute);
    const observed = await this.source.withEdits(edits, { ...options, installed: this.usesInstall(role) }, execute);
    if (role === 'baseline') this.baselines?.remember(observed);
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
    const situation = {
      ...this.options,
      role,
      checkout,
      usesInstall: this.usesInstall(role),
      isSandboxed: this.choice.sandbox !== null,
      buildCache: join(this.workspace, 'build-cache'),
    };
    const env = variablesFor(situation);
    const invocation = {
      argv: argvOf(command),
      cwd: workingFolder(situation),
      env,
      timeoutSeconds: run.timeoutSeconds ?? contract.timeoutSeconds,
    };
    const launch: Launch = (planned, reach) =>
      request.temp.withFolder((tmp) => {
        const policy = sandboxPolicyFor(situation, env, tmp);
        policy.writable.push(...reach.writable);
        policy.readable.push(...reach.readable);
        return (this.choice.sandbox?.run ?? runUnsandboxed)(request, planned, policy);
      });

    await request.stopIfCancelled();
    const source = downloads(role) || role === 'check' ? undefined : contract.results;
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

  private usesInstall(role: Role): boolean {
    return this.hasInstalled && !ON_TARGET_CODE.includes(role);
  }
}
