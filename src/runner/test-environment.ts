import { existsSync, lutimesSync, mkdirSync, renameSync } from 'node:fs';
import { basename, delimiter, dirname, join, relative, resolve } from 'node:path';
import { type Finding, type Note, refusal } from '../core/findings.js';
import type { PathChange } from '../core/generated/types.js';
import { leftoverFindings, outcomeFindings, type Role } from '../core/judge/rules/commands.js';
import { argvOf } from '../core/policy/command.js';
import { coveredPaths } from '../core/policy/globs.js';
import type { Contract } from '../core/policy/policy.js';
import { linesOf } from '../git/process.js';
import { listWorktrees, mainCheckoutAmong } from '../git/read/worktrees.js';
import type { Repository } from '../git/repository.js';
import { copyFolder } from '../system/copy.js';
import { commandEnvironment, type Variables } from '../system/environment.js';
import { entriesBelow, isInside, textIfPresent } from '../system/files.js';
import { fromRaw, toRaw } from '../system/fingerprint.js';
import type { Outcome } from '../system/process.js';
import { stopIfInterrupted } from '../system/request.js';
import { removeTree } from '../system/temp-folders.js';
import { Checkout } from './checkout/git-checkout.js';
import { freezeIgnoreRules } from './checkout/ignore-rules.js';
import { differencesFrom, type Snapshot, type Tolerance, takeSnapshot, withPaths } from './checkout/snapshot.js';
import { lendFolders } from './dependencies/link.js';
import { isCopyOfProject, standsInForChange } from './dependencies/project-copy.js';
import { redirectPythonImports } from './dependencies/python-imports.js';
import { movePaths } from './dependencies/relink.js';
import type { Isolation, Reach } from './sandbox/sandbox.js';

export interface Order {
  repository: Repository;
  contract: Contract;
  baseCommit: string;
  /** Every path that the change touches. */
  plannedPaths: string[];
  keyFiles: string[];
  progress(step: string): void;
}

interface Parts {
  workspace: string;
  isolation: Isolation;
  checkout: Checkout;
  mainCheckout: string;
  pythonFolder?: string;
  snapshot: Snapshot;
  tolerance: Tolerance;
  reach: Pick<Reach, 'readable' | 'hiddenFolders'>;
}

const AN_HOUR_MS = 3_600_000;

/** A checkout of the base with its dependencies and a throwaway home, on which commands run one at a time. */
export class Rig {
  private constructor(
    private readonly order: Order,
    private readonly parts: Parts,
    readonly notes: Note[],
  ) {}

  static async assemble(order: Order, workspace: string, isolation: Isolation): Promise<Rig> {
    const { repository, contract, plannedPaths, keyFiles } = order;
    const { commonDir, objectsDir } = repository.paths;
    const worktrees = await listWorktrees(repository);
    const mainCheckout = mainCheckoutAmong(worktrees, repository);
    if (isInside(mainCheckout, workspace)) {
      throw refusal('setup-failed', 'the temporary folder is inside the checkout', {
        hint: 'set TMPDIR to a folder outside it.',
      });
    }
    const path = join(workspace, 'rig/tree', basename(mainCheckout).replace(/[^\w.-]/g, '_'));
    const checkout = new Checkout(repository, path, workspace, order.baseCommit);
    const { notes, objectFolders } = await checkout.create(mainCheckout);
    mkdirSync(join(workspace, 'rig/home'));

    // Build tools and Python's bytecode go by times, and would miss an edit made within the second.
    const earlier = new Date(Date.now() - AN_HOUR_MS);
    for (const file of plannedPaths.map((planned) => join(path, planned)).filter(existsSync))
      lutimesSync(file, earlier, earlier);

    const snapshot = takeSnapshot(path);
    const ignoreFiles = [...snapshot].flatMap(([file, print]) =>
      basename(file) === '.gitignore' && !print.startsWith('link') ? fromRaw(file) : [],
    );
    const ignored = await freezeIgnoreRules(repository, path, ignoreFiles, join(workspace, 'ignore-rules'));
    const loan = { globs: contract.link, mainCheckout, checkout: path, workspace, plannedPaths, keyFiles };
    const lent = await lendFolders(loan, order.progress);
    const isScratch = coveredPaths(contract.scratch);
    const isExempt = (file: string) => lent.folders.includes(file) || isScratch(file);

    const borrowed = linesOf(textIfPresent(join(objectsDir, 'info/alternates'))).map((other) =>
      resolve(objectsDir, other),
    );
    const originals = worktrees.map((worktree) => worktree.path);
    const pythonFolder = redirectPythonImports(workspace, { checkout: path, originals, plannedPaths });
    const reach = {
      readable: [
        objectsDir,
        ...borrowed,
        ...objectFolders,
        ...lent.outsidePaths,
        ...(pythonFolder ? [pythonFolder] : []),
      ],
      hiddenFolders: [commonDir, dirname(workspace), ...originals],
    };
    const tolerance = { isExempt, ignored };
    const parts = { workspace, isolation, checkout, mainCheckout, pythonFolder, snapshot, tolerance, reach };
    return new Rig(order, parts, [...notes, ...lent.notes]);
  }

  /** Runs on the base, and what it leaves stays for every later command. */
  async setUp(command: string): Promise<Finding[]> {
    const { checkout, snapshot, workspace } = this.parts;
    const { findings } = await this.execute('setup', command, snapshot);
    for (const { parentPath, name } of entriesBelow(join(workspace, 'rig'))) {
      const file = join(parentPath, name);
      if (isCopyOfProject(file, checkout.path) && !snapshot.has(toRaw(relative(checkout.path, file)))) {
        throw standsInForChange(relative(checkout.path, file));
      }
    }
    return findings;
  }

  /** Runs on the base with these changes. Unless it is the last, the rig is afterwards as if it had never run. */
  async test(role: Role, command: string, changes: PathChange[], { isLast }: { isLast: boolean }) {
    const { workspace, checkout, snapshot } = this.parts;
    const [rig, spare] = [join(workspace, 'rig'), join(workspace, 'spare')];
    if (!isLast) await copyFolder(rig, spare, workspace);
    const tree = await checkout.apply(changes);
    const result = await this.execute(
      role,
      command,
      withPaths(
        snapshot,
        checkout.path,
        changes.map(({ path }) => path),
      ),
    );
    if (!isLast) {
      removeTree(rig);
      renameSync(spare, rig);
    }
    return { ...result, tree };
  }

  private async execute(
    role: Role,
    command: string,
    expected: Snapshot,
  ): Promise<{ outcome: Outcome; findings: Finding[] }> {
    const { contract, keyFiles, plannedPaths } = this.order;
    const { workspace, isolation, checkout, tolerance, reach } = this.parts;
    const { timeoutSeconds } = contract;
    const isSetup = role === 'setup';
    const network = isSetup || contract.network;
    const tmp = join(workspace, 'tmp');
    mkdirSync(tmp);
    await stopIfInterrupted();
    const outcome = await isolation.run(
      { argv: argvOf(command), cwd: checkout.path, env: this.environment(network), timeoutSeconds, workspace },
      {
        ...reach,
        checkout: checkout.path,
        home: join(workspace, 'rig/home'),
        tmp,
        isSetup,
        network,
        lendsCaches: contract.setup.length === 0,
        hiddenFiles: keyFiles,
      },
    );
    removeTree(tmp);
    const run = { ...outcome, role, command, timeoutSeconds };
    const differences = await differencesFrom(expected, checkout.path, tolerance);
    return {
      outcome,
      findings: [...outcomeFindings(run), ...leftoverFindings(run, differences, isSetup ? [] : plannedPaths)],
    };
  }

  /** What led to the main checkout, such as an activated venv on PATH, leads to this one. */
  private environment(network: boolean): Variables {
    const { mainCheckout, checkout, pythonFolder } = this.parts;
    const env = commandEnvironment(this.order.contract.env, { network });
    for (const [name, value] of Object.entries(env)) {
      if (name !== 'HOME') env[name] = movePaths(value, mainCheckout, checkout.path);
    }
    if (pythonFolder) env.PYTHONPATH = [pythonFolder, env.PYTHONPATH].filter(Boolean).join(delimiter);
    return env;
  }
}
