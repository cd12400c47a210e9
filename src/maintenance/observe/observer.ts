import { existsSync, lstatSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Condition } from '../../core/generated/types.js';
import { sha256 } from '../../core/git/objects.js';
import type { KindAt } from '../../core/plan/paths.js';
import { type Argv, argvOf } from '../../core/policy/command.js';
import type { Tool } from '../../core/policy/policy.js';
import { shellWord } from '../../core/text.js';
import { checkoutFiles } from '../../git/read/tracked-files.js';
import type { Repository } from '../../git/repository.js';
import { commandEnvironment } from '../../system/environment.js';
import { ifPresent } from '../../system/files.js';
import { type Lock, tryLock } from '../../system/lock.js';
import { type Invocation, runProcess } from '../../system/process.js';
import type { Observation } from '../rules/conditions.js';
import type { ToolObservations } from '../rules/decide.js';
import type { ToolCall } from '../rules/proposal.js';
import { filesThatDiffer, pathsFrom, signatureOf, survey } from './file-times.js';
import { QuietWatch } from './quiet.js';

type Observers = { [Name in keyof ToolObservations]: (call: ToolCall) => Promise<ToolObservations[Name]> };

export interface Site {
  repository: Repository;
  root: string;
  /** The gate's folder in the git common folder. */
  stateFolder: string;
  workspace: string;
  progress(step: string): void;
}

export function kindsOnDisk(root: string): KindAt {
  return (path) => {
    const stats = ifPresent(() => lstatSync(join(root, path)));
    if (!stats) return undefined;
    if (!stats.isDirectory()) return stats.isSymbolicLink() ? 'symlink' : 'file';
    return existsSync(join(root, path, '.git')) ? 'submodule' : 'folder';
  };
}

/** Acts in the user's checkout and reports what it saw. It decides nothing. */
export class ToolObserver implements Observers {
  private readonly printed: Buffer[] = [];
  private readonly quiet: QuietWatch;
  private readonly watched = new Map<string, Map<string, string>>();
  private checkoutBefore = new Map<string, string>();
  private heldLock?: Lock;

  constructor(private readonly site: Site) {
    this.quiet = new QuietWatch(
      site.root,
      join(site.stateFolder, `dry-run-writes-${sha256(site.root).slice(0, 8)}.json`),
    );
  }

  get output(): string {
    return Buffer.concat(this.printed).toString();
  }

  async lock() {
    this.heldLock = await tryLock(join(this.site.stateFolder, 'tools'));
    return this.heldLock ? 'taken' : 'held';
  }

  async release(): Promise<void> {
    await this.heldLock?.release();
  }

  async dryRun({ tool }: ToolCall) {
    this.checkoutBefore = await this.checkoutState();
    if (tool.dryRun === undefined) return null;
    this.site.progress(`Dry run: ${tool.dryRun}`);
    const tmp = join(this.site.workspace, 'tmp');
    mkdirSync(tmp);
    const [program, ...args] = argvOf(tool.dryRun);
    const argv: Argv = [program, ...args.map((word) => word.replaceAll('{tmp}', () => tmp))];
    const end = await this.quiet.aroundDryRun([...tool.before, ...tool.after], () => this.run(argv, tool));
    return { ...end, changedFiles: filesThatDiffer(this.checkoutBefore, await this.checkoutState()) };
  }

  before({ tool }: ToolCall) {
    return this.observe(tool.before, tool);
  }

  async beforeAgain({ tool }: ToolCall) {
    for (const { changed } of tool.after) {
      if (changed !== undefined) this.watched.set(changed, await this.stateOf(changed));
    }
    return this.observe(tool.before, tool);
  }

  async call({ tool, argv }: ToolCall) {
    this.heldLock?.assertHeld();
    this.site.progress(`Running: ${argv.map(shellWord).join(' ')}`);
    let outputBytes = 0;
    const outcome = await this.run(argv, tool, (chunk) => {
      if (outputBytes < tool.maxOutputBytes) this.printed.push(chunk.subarray(0, tool.maxOutputBytes - outputBytes));
      outputBytes += chunk.length;
      return true;
    });
    // The whole output is shown, so the finding needs no excerpt of it.
    return { ...outcome, tail: '', outputBytes };
  }

  async after({ tool }: ToolCall) {
    const conditions = await this.observe(tool.after, tool);
    return { conditions, changedFiles: filesThatDiffer(this.checkoutBefore, await this.checkoutState()) };
  }

  private async observe(conditions: Condition[], tool: Tool): Promise<Observation[]> {
    const seen: Observation[] = [];
    for (const { quiet, seconds = 0, changed, exists, command } of conditions) {
      if (quiet !== undefined) seen.push({ quiet, seconds, newest: await this.quiet.newestWrite(quiet, seconds) });
      if (exists !== undefined) seen.push({ exists, present: existsSync(join(this.site.root, exists)) });
      if (command !== undefined) seen.push({ command, end: await this.run(argvOf(command), tool) });
      if (changed !== undefined) {
        const differing = filesThatDiffer(this.watched.get(changed) ?? new Map(), await this.stateOf(changed));
        seen.push({ changed, differs: differing.length > 0 });
      }
    }
    return seen;
  }

  private stateOf(path: string) {
    return survey(this.site.root, pathsFrom(this.site.root, path), signatureOf);
  }

  /** Files seen before are looked at again, even if a new ignore rule hides them now. */
  private async checkoutState() {
    const paths = new Set([...this.checkoutBefore.keys(), ...(await checkoutFiles(this.site.repository))]);
    return survey(this.site.root, paths, signatureOf);
  }

  private run(argv: Argv, { env, timeoutSeconds }: Tool, watch?: Invocation['watch']) {
    const { root, workspace } = this.site;
    return runProcess({
      argv,
      cwd: root,
      env: commandEnvironment(env, { network: true }),
      timeoutSeconds,
      workspace,
      watch,
    });
  }
}
