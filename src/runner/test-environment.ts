import { availableParallelism } from 'node:os';
import { type Note, refusal } from '../core/findings.js';
import { withoutEvidence } from '../core/objects/ids.js';
import type { TestJob } from '../core/runs/job.js';
import { isFailure, type TestOutcome } from '../core/runs/results.js';
import { type ObservedRun, plainExitCode, type Role, type RunRequest } from '../core/runs/run.js';
import { isInShard } from '../core/runs/shards.js';
import { pathsInTree } from '../git/read/tracked-files.js';
import { listWorktrees, mainCheckoutAmong } from '../git/read/worktrees.js';
import type { Repository } from '../git/repository.js';
import { commandEnvironment } from '../system/environment.js';
import { isInside } from '../system/files.js';
import { Baselines } from './baselines.js';
import type { BuildFolder } from './build-cache.js';
import { BuildCache, buildMountFor } from './build-cache.js';
import type { Checkout, CheckoutOptions, CheckoutSource } from './checkout/checkout.js';
import { chooseCheckouts } from './checkout/choose.js';
import { OVERLAY_ERROR } from './checkout/overlays.js';
import { downloads } from './command-context.js';
import { pathsToLink } from './dependencies/link.js';
import { durationMemory } from './durations.js';
import { runCommand } from './run-command.js';
import { chooseSandbox, type SandboxChoice } from './sandbox/choose.js';
import { secretPaths } from './sandbox/secrets.js';
import { chooseDependencies, type Dependencies } from './target-install.js';

const DOING: Record<Role, string> = {
  setup: 'Setting up',
  install: "Installing the change's dependencies",
  baseline: 'Testing the target',
  'old-tests': "Running the target's tests on the new code",
  'fail-first': 'Testing without the change',
  test: 'Testing',
  'test-alone': 'Running the same tests with the change',
  check: 'Checking',
  stubbed: 'Running the new tests on code that does nothing',
  probe: 'Looking for an edit that no test notices',
};

/** These run the target's code, so they keep its dependencies. */
const ON_TARGET_CODE: Role[] = ['setup', 'baseline', 'fail-first'];

const MAX_AT_ONCE = 4;

/** Performs runs, and says what it saw. It decides nothing. */
export class TestEnvironment {
  /** A command has failed for what layers can't do. These runs then say nothing about the change. */
  hasTrippedOverLayers = false;
  private hasInstalled = false;
  private firstOutcomes?: TestOutcome[];

  private constructor(
    private readonly options: CheckoutOptions,
    private readonly choice: SandboxChoice,
    private readonly source: CheckoutSource,
    private readonly dependencies: Dependencies,
    private readonly memory: { baseTree: string; baselines?: Baselines; builds?: BuildCache },
  ) {}

  /** `workspace` is an empty folder. `isSandboxed`: a sandbox is around gate itself, so none is required. */
  static async open(
    repository: Repository,
    job: TestJob,
    workspace: string,
    { mayLayer, isSandboxed }: { mayLayer: boolean; isSandboxed: boolean },
  ) {
    const { settings, baseCommit, baseBranch, edits, mayRemember, shard } = job;
    const { request, objects } = repository;
    const mode = isSandboxed && settings.sandbox === 'required' ? 'auto' : settings.sandbox;
    const [choice, found, secrets] = await Promise.all([
      chooseSandbox(request, mode),
      listWorktrees(repository),
      secretPaths(repository),
    ]);
    const mainCheckout = mainCheckoutAmong(found, repository);
    if (isInside(mainCheckout, workspace)) {
      throw refusal('setup-failed', 'the temporary folder is inside the checkout', {
        hint: 'set TMPDIR to a folder outside it.',
      });
    }
    const [editedPaths, worktrees] = [edits.map(({ path }) => path), found.map(({ path }) => path)];
    const linked = await pathsToLink({ request, globs: settings.link, mainCheckout });
    const all = shard ? [...(await pathsInTree(repository, baseCommit)), ...editedPaths] : [];
    const asked = {
      repository,
      leftOut: all.filter((path) => shard && !isInShard(shard, path)),
      settings,
      baseCommit,
      baseBranch,
      editedPaths,
      mainCheckout,
      linked,
      worktrees,
      secrets,
    };
    const baseTree = withoutEvidence(await objects.tree((await objects.commit(baseCommit)).tree)).id;
    const { sandbox } = choice;
    const dependencies = await chooseDependencies(asked, job, sandbox, workspace);
    const options = { ...asked, linked: dependencies.linked };
    const source = await chooseCheckouts(options, workspace, {
      sandbox: mayLayer ? sandbox : null,
      edits,
      mayRemember,
    }).catch(async (error) => {
      await dependencies.release?.();
      throw error;
    });
    const mount = buildMountFor(job, { sandbox: sandbox !== null, layers: source.isLayered });
    const way = `${sandbox?.name ?? 'none'} ${source.isLayered}`;
    const baselines =
      mayRemember && (settings.results || mount)
        ? Baselines.open(options, way, commandEnvironment(settings.env, settings))
        : undefined;
    const builds = mount && (await BuildCache.open(request, mount, workspace, baselines?.machineKey, baseTree));
    return new TestEnvironment(options, choice, source, dependencies, { baseTree, baselines, builds });
  }

  async close(): Promise<void> {
    await this.memory.builds?.close();
    await Promise.all([this.source.close?.(), this.dependencies.release?.()]);
  }

  /** Runs share nothing only where each has its own folders and its own network. A first build goes ahead alone. */
  get runsAtOnce(): number {
    const { parallel, network } = this.options.settings;
    const mayShare = this.source.isLayered && parallel && !network && this.memory.builds?.isWarm !== false;
    return mayShare ? Math.min(availableParallelism(), MAX_AT_ONCE) : 1;
  }

  /** As a receipt names it. */
  get sandboxName(): string {
    return this.choice.sandbox?.name ?? 'none';
  }

  get notes(): Note[] {
    return [...this.choice.notes, ...this.dependencies.notes, ...this.source.notes];
  }

  async perform(run: RunRequest, signal: AbortSignal): Promise<ObservedRun> {
    const { baseTree, baselines, builds } = this.memory;
    // Without the target's build output, each of the other runs would build from nothing.
    const recalled = run.mayBeRemembered && builds?.isWarm !== false && baselines?.recall(baseTree, run.command);
    if (recalled) return recalled;
    const { role, command, edits, selection, isLast = false } = run;
    const duration = durationMemory(this.options.mainCheckout, this.options.settings.cwd, role, command, !selection);
    this.options.repository.request.listener.progress(
      `${DOING[role]}${run.retry ? ', again' : ''}: ${command}`,
      duration.recall(),
    );
    const execute = async (checkout: Checkout) => {
      const observed = await (builds && !downloads(role)
        ? builds.use(checkout.path, edits.length === 0 && !this.usesInstall(run), (build) =>
            this.execute(run, signal, checkout, build),
          )
        : this.execute(run, signal, checkout));
      duration.remember(observed.durationMs);
      return observed;
    };
    if (role === 'setup') return this.source.withBase(execute);
    this.hasInstalled ||= role === 'install';
    if (role === 'install') return this.source.withInstall(edits, execute);
    const observed = await this.source.withEdits(edits, { isLast, installed: this.usesInstall(run) }, execute);
    if (role === 'baseline' && !this.hasTrippedOverLayers) baselines?.remember(observed);
    return observed;
  }

  /** Keeps a run, to be the baseline of a later job on its tree. */
  remember(run: ObservedRun): void {
    this.memory.baselines?.remember(run);
  }

  private async execute(
    run: RunRequest,
    signal: AbortSignal,
    checkout: Checkout,
    build?: BuildFolder,
  ): Promise<ObservedRun> {
    const { role } = run;
    const { isLayered } = this.source;
    let complaint = '';
    const listen = (text: string) => {
      if (isLayered && !OVERLAY_ERROR.test(complaint)) complaint = complaint.slice(-40) + text;
    };
    const context = { ...this.options, role, checkout, usesInstall: this.usesInstall(run), build };
    const observed = await runCommand(run, context, {
      sandbox: this.choice.sandbox,
      signal,
      listen,
      earlier: () => this.firstOutcomes ?? [],
    });
    if (observed.tests.length > 0) this.firstOutcomes ??= observed.tests;
    const failures = observed.tests.filter(isFailure).map(({ message }) => message ?? '');
    if (isLayered && (plainExitCode(observed) !== 0 || failures.length > 0))
      this.hasTrippedOverLayers ||= [complaint, ...failures].some((text) => OVERLAY_ERROR.test(text));
    return observed;
  }

  private usesInstall({ role, edits }: RunRequest): boolean {
    return this.hasInstalled && edits.length > 0 && !ON_TARGET_CODE.includes(role);
  }
}
