import { mkdirSync, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { type Note, refusal } from '../core/findings.js';
import { withoutEvidence } from '../core/objects/ids.js';
import { argvOf } from '../core/policy/command.js';
import type { Contract } from '../core/policy/policy.js';
import type { NeededRun, ObservedRun, Role, TestJob } from '../core/runs/session.js';
import { listWorktrees, mainCheckoutAmong } from '../git/read/worktrees.js';
import type { Repository } from '../git/repository.js';
import { commandEnvironment, type Variables } from '../system/environment.js';
import { ifPresent, isInside, realLocation } from '../system/files.js';
import { Baselines, cacheFolder } from './baselines.js';
import type { Checkout, CheckoutOptions, CheckoutSource } from './checkout/checkout.js';
import { copiedCheckouts } from './checkout/copied-checkouts.js';
import { movePaths } from './dependencies/relink.js';
import { durationMemory } from './durations.js';
import type { Launch } from './results/collect.js';
import { chooseSandbox, type SandboxChoice } from './sandbox/choose.js';
import { hostPolicy } from './sandbox/host-paths.js';
import type { SandboxPolicy } from './sandbox/sandbox.js';
import { runUnsandboxed } from './sandbox/unsandboxed.js';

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

const downloads = (role: Role) => role === 'setup' || role === 'install';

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
    const env = this.variablesFor(role, checkout);
    // With an empty cache, each run would compile Go's standard library again.
    const caches = contract.results === 'go' && !env.GOCACHE ? [join(this.workspace, 'go-cache')] : [];
    for (const cache of caches) {
      mkdirSync(cache, { recursive: true });
      env.GOCACHE = cache;
    }
    const invocation = {
      argv: argvOf(command),
      cwd: workingFolder(checkout, contract),
      env,
      timeoutSeconds: run.timeoutSeconds ?? contract.timeoutSeconds,
    };
    const launch: Launch = (planned, reach) =>
      request.temp.withFolder((tmp) => {
        const policy = this.sandboxPolicyFor(role, checkout, env, tmp);
        policy.writable.push(...reach.writable, ...caches);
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

  private hasNetwork(role: Role): boolean {
    return downloads(role) || this.options.contract.network;
  }

  /** What led to the main checkout, such as an activated venv on PATH, leads to this one. */
  private variablesFor(role: Role, { path, pythonFolder }: Checkout): Variables {
    const { contract, mainCheckout } = this.options;
    const env = commandEnvironment(contract.env, { network: this.hasNetwork(role) });
    for (const [name, value] of Object.entries(env)) {
      if (name !== 'HOME') env[name] = movePaths(value, mainCheckout, path);
    }
    // pnpm would put its store in the checkout, since the throwaway home is another mount.
    const usesPnpm = this.usesInstall(role) && contract.install?.run.some((command) => command.includes('pnpm'));
    if (usesPnpm) env.npm_config_store_dir = env.pnpm_config_store_dir = '~/.pnpm-store';
    if (pythonFolder) env.PYTHONPATH = [pythonFolder, env.PYTHONPATH].filter(Boolean).join(delimiter);
    return env;
  }

  /** Setup runs the target's code, so it may write the checkout's .git. It and the install read registry settings. */
  private sandboxPolicyFor(role: Role, checkout: Checkout, env: Variables, tmp: string): SandboxPolicy {
    const { repository, contract, worktrees, keyFiles } = this.options;
    const isSetup = role === 'setup';
    // Downloads go to the throwaway home, where the user's read-only caches would be in their way.
    const host = hostPolicy(env, {
      registrySettings: downloads(role),
      packageCaches: contract.setup.length === 0 && !this.usesInstall(role),
      network: this.hasNetwork(role),
    });
    return {
      ...host,
      writable: [checkout.path],
      readOnly: isSetup ? [] : [join(checkout.path, '.git')],
      home: checkout.home,
      tmp,
      hiddenFolders: [...host.hiddenFolders, repository.paths.commonDir, cacheFolder(), ...worktrees],
      hiddenFiles: [...host.hiddenFiles, ...keyFiles],
      readable: [...host.readable, ...checkout.readable, ...(checkout.pythonFolder ? [checkout.pythonFolder] : [])],
    };
  }
}

function workingFolder({ path }: Checkout, { cwd = '' }: Contract): string {
  const folder = resolve(path, cwd);
  if (ifPresent(() => statSync(folder))?.isDirectory() && isInside(path, realLocation(folder))) return folder;
  throw refusal('setup-failed', 'the tested tree has no folder where the contract runs its commands', {
    path: cwd,
    hint: 'correct "cwd" in the contract.',
  });
}
