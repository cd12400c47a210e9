import {
  existsSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { argvOf } from '../core/policy/command.js';
import type { TestJob } from '../core/runs/job.js';
import type { CachedFolder } from '../system/cached-folders.js';
import { claimFolder } from '../system/cached-folders.js';
import { copyFolder } from '../system/copy.js';
import { entriesBelow, hasOwnFolder, textIfPresent } from '../system/files.js';
import { stampOf } from '../system/fingerprint.js';
import type { RequestScope } from '../system/request.js';
import { removeTree } from '../system/temp-folders.js';

/** One run's own folder of build output, and how its commands find it. */
export interface BuildFolder {
  folder: string;
  /** Where commands see it. */
  mountPoint: string;
  variable?: string;
}

type BuildMount = (folder: string, checkout: string) => Omit<BuildFolder, 'folder'>;

/** Undefined unless the project compiles with a tool that knows when its earlier output is out of date. */
export function buildMountFor(
  { settings, command: testCommand }: TestJob,
  has: { sandbox: boolean; layers: boolean },
): BuildMount | undefined {
  const tool = settings.results ?? argvOf(testCommand)[0];
  const inVariable = (variable: string) => (folder: string) => ({
    variable,
    mountPoint: has.sandbox ? '/tmp/build-cache' : folder,
  });
  if (tool === 'go' && !settings.env.includes('GOCACHE')) return inVariable('GOCACHE');
  if (tool === 'gradle' && has.sandbox) return inVariable('GRADLE_USER_HOME');
  // Its output names the checkout, so that must have the same path each time. Setup may have built there already.
  const isFree =
    !settings.setup.some((command) => !/^cargo fetch\b/.test(command)) &&
    !settings.link.some((glob) => glob.includes('target'));
  if (tool === 'cargo' && has.layers && isFree)
    return (_, checkout) => ({ mountPoint: join(checkout, settings.cwd ?? '', 'target') });
  return undefined;
}

/** Each run starts from a copy of what the target's code has built. What a change's code builds is thrown away. */
export class BuildCache {
  private seed?: string;
  private isRenewed = false;
  private isOutdated = false;

  private constructor(
    private readonly request: RequestScope,
    private readonly mount: BuildMount,
    private readonly workspace: string,
    private readonly entry: CachedFolder | undefined,
    private readonly tree: string,
  ) {}

  /** With a `key`, the output outlasts the job. That of an earlier target still saves most of the work. */
  static async open(
    request: RequestScope,
    mount: BuildMount,
    workspace: string,
    key: unknown,
    tree: string,
  ): Promise<BuildCache> {
    const entry = key === undefined ? undefined : await claimFolder(['build', key]);
    const cache = new BuildCache(request, mount, workspace, entry, tree);
    if (!entry) return cache;
    const [output, stampFile] = [join(entry.path, 'output'), join(entry.path, 'stamp')];
    try {
      const [builtFrom, stamp] = textIfPresent(stampFile)?.split('\n') ?? [];
      if (stamp !== stampOf(output)) return cache;
      cache.isOutdated = builtFrom !== tree;
      if (cache.isOutdated && builtFrom !== '' && isCargos(output)) {
        makeOld(output);
        writeFileSync(stampFile, `\n${stampOf(output)}`);
      }
      cache.seed = output;
    } catch {
      // What can't be read is built again.
    }
    return cache;
  }

  get isWarm(): boolean {
    return this.seed !== undefined;
  }

  async use<T>(checkout: string, isTargetCode: boolean, work: (build: BuildFolder) => Promise<T>): Promise<T> {
    const top = mkdtempSync(join(this.workspace, 'build-'));
    const folder = join(top, 'output');
    if (this.seed) await copyFolder(this.request, this.seed, folder);
    else mkdirSync(folder);
    const build = { folder, ...this.mount(folder, checkout) };
    if (build.variable === undefined) forgetPrograms(folder);
    else (build.variable === 'GOCACHE' ? forgetTestResults : cacheOnlyCompiling)(folder);
    const result = await work(build);
    if (isTargetCode && (!this.seed || this.isOutdated))
      [this.seed, this.isRenewed, this.isOutdated] = [folder, true, false];
    else removeTree(top);
    return result;
  }

  async close(): Promise<void> {
    const { entry, seed, isRenewed, request } = this;
    if (!entry) return;
    const store = async (output: string) => {
      for (const name of readdirSync(entry.path)) removeTree(join(entry.path, name));
      await copyFolder(request, output, join(entry.path, 'output'));
      writeFileSync(join(entry.path, 'stamp'), `${this.tree}\n${stampOf(join(entry.path, 'output'))}`);
    };
    // A full cache folder is no reason to refuse a change.
    if (seed && isRenewed) await store(seed).catch(() => {});
    await entry.release(isRenewed);
  }
}

/** Go keeps a test's pass beside what it has compiled, and would give it for the change. */
function forgetTestResults(folder: string): void {
  const expiry = join(folder, 'testexpire.txt');
  rmSync(expiry, { force: true });
  writeFileSync(expiry, `${Date.now() + 1}000000\n`);
}

const HASH = /-[\da-f]{16}\b/;

/**
 * Cargo never removes a program that the project has dropped, and a test could start it. It links the others again.
 * What a build script has put beside them goes too, and the scripts must then run again.
 */
function forgetPrograms(folder: string): void {
  // The target's code wrote this folder, and may have left a link to any other.
  const filesIn = (inner: string) =>
    hasOwnFolder(folder, inner)
      ? readdirSync(join(folder, inner), { withFileTypes: true }).flatMap((entry) => (entry.isFile() ? entry.name : []))
      : [];
  const crateOf = (name: string) => name.replace(HASH, '').replaceAll('-', '_');
  for (const profile of ['debug', 'release']) {
    const examples = `${profile}/examples`;
    const built = [...filesIn(`${profile}/deps`), ...filesIn(examples).filter((name) => HASH.test(name))];
    const crates = new Set(built.map(crateOf));
    for (const inner of [profile, examples])
      for (const name of filesIn(inner).filter((file) => !HASH.test(file))) {
        rmSync(join(folder, inner, name));
        if (!crates.has(crateOf(name)) && !/^\.cargo|\.d$/.test(name)) removeTree(join(folder, profile, 'build'));
      }
  }
}

const ONLY_COMPILING = `startParameter.buildCacheEnabled = true
allprojects {
  tasks.configureEach { task ->
    if (!(task instanceof AbstractCompile || task.name ==~ /compile\\w*Kotlin/))
      task.outputs.doNotCacheIf('plangate needs it to run', org.gradle.api.specs.Specs.satisfyAll())
  }
}
`;

/** Gradle's build cache goes by content, so it can serve any tree. But it would keep a test's pass too. */
function cacheOnlyCompiling(home: string): void {
  removeTree(join(home, 'init.d'));
  mkdirSync(join(home, 'init.d'));
  writeFileSync(join(home, 'init.d/plangate.gradle'), ONLY_COMPILING);
}

const isCargos = (output: string) => existsSync(join(output, '.rustc_info.json'));

const DECADE_MS = 10 * 365 * 24 * 3_600_000;

/** Cargo goes by times. With its output older than any source, it builds the project again and keeps the dependencies. */
function makeOld(output: string): void {
  for (const { parentPath, name } of entriesBelow(output)) {
    const { mtimeMs } = lstatSync(join(parentPath, name));
    const earlier = (mtimeMs - DECADE_MS) / 1000;
    if (Date.now() - mtimeMs < DECADE_MS / 2) lutimesSync(join(parentPath, name), earlier, earlier);
  }
}
