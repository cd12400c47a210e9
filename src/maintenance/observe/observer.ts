import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Condition } from '../../core/generated/types.js';
import { sha256 } from '../../core/objects/ids.js';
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
import type { RequestScope } from '../../system/request.js';
import type { Observation } from '../rules/conditions.js';
import type { CallEnd, ToolObserver } from '../rules/decide.js';
import type { ToolCall } from '../rules/proposal.js';
import { filesThatDiffer, pathsFrom, signatureOf, survey } from './file-times.js';
import { QuietWatch } from './quiet.js';

interface Site {
  repository: Repository;
  request: RequestScope;
  root: string;
  /** The gate's folder in the git common folder. */
  stateFolder: string;
  /** An empty folder, for the dry run's `{tmp}`. */
  tmp: string;
}

function kindsOnDisk(root: string): KindAt {
  return (path) => {
    const stats = ifPresent(() => lstatSync(join(root, path)));
    if (!stats) return undefined;
    if (!stats.isDirectory()) return stats.isSymbolicLink() ? 'symlink' : 'file';
    return existsSync(join(root, path, '.git')) ? 'submodule' : 'folder';
  };
}

/** Acts in the user's checkout and reports what it saw. It decides nothing. */
export class CheckoutObserver implements ToolObserver {
  readonly kindAt: KindAt;
  /** How the real call ended, if it was made. */
  callEnd?: CallEnd;
  private readonly printed: Buffer[] = [];
  private readonly quiet: QuietWatch;
  private readonly watched = new Map<string, Map<string, string>>();
  private checkoutBefore = new Map<string, string>();
  private heldLock?: Lock;

  constructor(private readonly site: Site) {
    this.kindAt = kindsOnDisk(site.root);
    this.quiet = new QuietWatch(
      site.request,
      site.root,
      join(site.stateFolder, `dry-run-writes-${sha256(site.root).slice(0, 8)}.json`),
    );
  }

  get output(): string {
    return Buffer.concat(this.printed).toString();
  }

  async takeLock() {
    this.heldLock = await tryLock(join(this.site.stateFolder, 'tools'));
    return this.heldLock !== undefined;
  }

  async release(): Promise<void> {
    await this.heldLock?.release();
  }

  async dryRun(tool: Tool) {
    this.checkoutBefore = await this.checkoutState();
    if (tool.dryRun === undefined) return null;
    this.site.request.listener.progress(`Dry run: ${tool.dryRun}`);

    const [program, ...args] = argvOf(tool.dryRun);
    const argv: Argv = [program, ...args.map((word) => word.replaceAll('{tmp}', () => this.site.tmp))];
    const end = await this.quiet.aroundDryRun([...tool.before, ...tool.after], () => this.run(argv, tool));
    return { ...end, changedFiles: filesThatDiffer(this.checkoutBefore, await this.checkoutState()) };
  }

  before(tool: Tool) {
    return this.observe(tool.before, tool);
  }

  async justBeforeCall(tool: Tool) {
    for (const { changed } of tool.after) {
      if (changed !== undefined) this.watched.set(changed, await this.stateOf(changed));
    }
    return this.observe(tool.before, tool);
  }

  async call({ tool, argv }: ToolCall) {
    this.heldLock?.assertHeld();
    this.site.request.listener.progress(`Running: ${argv.map(shellWord).join(' ')}`);
    let outputBytes = 0;
    const outcome = await this.run(argv, tool, (chunk) => {
      if (outputBytes < tool.maxOutputBytes) this.printed.push(chunk.subarray(0, tool.maxOutputBytes - outputBytes));
      outputBytes += chunk.length;
      return true;
    });
    // The whole output is shown, so the finding needs no excerpt of it.
    this.callEnd = { ...outcome, tail: '', outputBytes };
    return this.callEnd;
  }

  async after(tool: Tool) {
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
    return survey(this.site.request, this.site.root, pathsFrom(this.site.root, path), signatureOf);
  }

  /** Files seen before are looked at again, even if a new ignore rule hides them now. */
  private async checkoutState() {
    const paths = new Set([...this.checkoutBefore.keys(), ...(await checkoutFiles(this.site.repository))]);
    return survey(this.site.request, this.site.root, paths, signatureOf);
  }

  private run(argv: Argv, { env, timeoutSeconds }: Tool, watch?: Invocation['watch']) {
    const { root, request } = this.site;
    return runProcess(request, {
      argv,
      cwd: root,
      env: commandEnvironment(env, { network: true }),
      timeoutSeconds,
      watch,
    });
  }
}
