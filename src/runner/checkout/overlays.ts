import { linkSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { refusal } from '../../core/findings.js';
import type { Argv } from '../../core/policy/command.js';
import { singleLine } from '../../core/text.js';
import { fieldsOf } from '../../git/process.js';
import type { RawPath } from '../../system/fingerprint.js';
import type { Invocation, Outcome } from '../../system/process.js';
import { runProcess } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';
import type { Layers, Sandbox } from '../sandbox/sandbox.js';

const HELPER_TIMEOUT_SECONDS = 600;
const SYSTEM_PATH = { PATH: `${process.env.PATH}:/usr/bin:/bin` };

/** Layers can't rename a lower folder, write a file whose owner the sandbox doesn't know, or remove a linked folder. */
export const OVERLAY_ERROR = /EXDEV|[Cc]ross-device link|EOVERFLOW|Value too large for defined|EBUSY|[Rr]esource busy/;

/** The kernel's overlay file system, as far as this machine's sandbox can mount it. */
export class Overlays {
  private count = 0;

  private constructor(
    private readonly request: RequestScope,
    private readonly sandbox: Sandbox,
    private readonly workspace: string,
  ) {}

  /** Undefined unless it works here, with these folders as lower layers. Only trying can tell. */
  static async open(request: RequestScope, sandbox: Sandbox, workspace: string, lower: string[]) {
    if (process.env.GATE_CHECKOUT === 'copy') return undefined;
    const overlays = new Overlays(request, sandbox, workspace);
    const [trial, at] = [overlays.newFolder(), overlays.newFolder()];
    mkdirSync(join(trial, 'folder/inner'), { recursive: true });
    const mounts = [
      ...lower.map((folder) => ({ at, source: { lower: [folder, trial] } })),
      { at, source: { lower: [trial], upper: overlays.newUpper() } },
    ];
    const outcomes = await Promise.all([
      overlays.run(sandbox.aroundHelper(['sh', '-c', 'rm -r "$0" && mkdir "$0"', join(at, 'folder')], mounts)),
      overlays.run(['mknod', overlays.whiteout, 'c', '0', '0']),
    ]);
    return outcomes.every(({ exitCode }) => exitCode === 0) ? overlays : undefined;
  }

  newFolder(): string {
    const folder = join(this.workspace, `layer-${++this.count}`);
    mkdirSync(folder);
    return folder;
  }

  newUpper(): NonNullable<Layers['upper']> {
    return { folder: this.newFolder(), work: this.newFolder() };
  }

  /** Makes a layer hide whatever the lower ones have at this path. */
  hide(layer: string, path: string): void {
    mkdirSync(dirname(join(layer, path)), { recursive: true });
    linkSync(this.whiteout, join(layer, path));
  }

  /** The kernel's own word on what these layers show in these folders. */
  async list(lower: string[], folders: RawPath[]): Promise<Set<RawPath>> {
    const at = this.newFolder();
    const chunks: Buffer[] = [];
    const find = 'cd "$0" && find "$@" -mindepth 1 -maxdepth 1 -print0';
    const argv = this.sandbox.aroundHelper(['xargs', '-0', 'sh', '-c', find, at], [{ at, source: { lower } }]);
    const { exitCode, tail } = await this.run(argv, {
      input: Buffer.from(folders.map((folder) => `./${folder}\0`).join(''), 'latin1'),
      watch: (chunk, stream) => stream === 'stderr' || chunks.push(chunk) > 0,
    });
    if (exitCode !== 0)
      throw refusal('io-failed', `the checkout could not be read after a command: ${singleLine(tail).slice(-300)}`);
    return new Set(fieldsOf(Buffer.concat(chunks).toString('latin1')).map((path) => path.slice(2)));
  }

  private get whiteout(): string {
    return join(this.workspace, 'whiteout');
  }

  private run(argv: Argv, more?: Partial<Invocation>): Promise<Outcome> {
    return runProcess(this.request, {
      argv,
      cwd: '/',
      env: SYSTEM_PATH,
      timeoutSeconds: HELPER_TIMEOUT_SECONDS,
      ...more,
    });
  }
}
