import { renameSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Condition } from '../../core/generated/types.js';
import { isRecord, parseJsonText } from '../../core/input/document.js';
import { textIfPresent } from '../../system/files.js';
import type { RequestScope } from '../../system/request.js';
import type { RecentWrite } from '../rules/conditions.js';
import { pathsFrom, survey } from './file-times.js';

type WriteTimes = Map<string, number>;

const SETTLE_MS = 500;

/** Tells the writes of other jobs from those of the gate's own dry runs. */
export class QuietWatch {
  private readonly own: WriteTimes;
  /** What others had written before the dry run, which may have written over it. */
  private readonly earlier: WriteTimes = new Map();

  /** `memory` carries the dry run's writes to the next call, so that `--dry-run` does not block the real one. */
  constructor(
    private readonly request: RequestScope,
    private readonly root: string,
    private readonly memory: string,
  ) {
    const { value } = parseJsonText(textIfPresent(memory) ?? '{}');
    this.own = new Map(isRecord(value) ? Object.entries(value).map(([path, time]) => [path, Number(time)]) : []);
  }

  async aroundDryRun<T>(conditions: Condition[], dryRun: () => Promise<T>): Promise<T> {
    const before = await this.recentWrites(conditions);
    for (const [path, time] of before) if (this.own.get(path) !== time) this.earlier.set(path, time);
    const result = await dryRun();
    const after = await this.recentWrites(conditions);
    const written = [...after].filter(([path, time]) => before.get(path) !== time);
    if (written.length === 0) return result;
    for (const [path, time] of written) this.own.set(path, time);
    const temporary = `${this.memory}.${process.pid}`;
    writeFileSync(temporary, JSON.stringify(Object.fromEntries([...this.own].filter(([path]) => after.has(path)))));
    renameSync(temporary, this.memory);
    // A job that began during the dry run looks like the dry run, until it writes again.
    await sleep(SETTLE_MS);
    return result;
  }

  async newestWrite(folder: string, seconds: number): Promise<RecentWrite | undefined> {
    const now = [...(await this.recentWrites([{ quiet: folder, seconds }]))].filter(
      ([path, time]) => this.own.get(path) !== time,
    );
    const earlier = [...this.earlier].filter(([path]) => `${path}/`.startsWith(folder.replace(/\/?$/, '/')));
    const [path, time] = [...earlier, ...now].reduce((newest, next) => (next[1] >= newest[1] ? next : newest), ['', 0]);
    const ageSeconds = (Date.now() - time) / 1000;
    return ageSeconds < seconds ? { path, ageSeconds } : undefined;
  }

  /** At any depth: a folder's own time misses writes further down. */
  private async recentWrites(conditions: Condition[]): Promise<WriteTimes> {
    const recent: WriteTimes = new Map();
    for (const { quiet, seconds = 0 } of conditions) {
      const since = Date.now() - seconds * 1000;
      const paths = quiet === undefined ? [] : pathsFrom(this.root, quiet);
      const times = await survey(this.request, this.root, paths, ({ mtimeMs }) =>
        mtimeMs > since ? mtimeMs : undefined,
      );
      for (const [path, time] of times) recent.set(path, time);
    }
    return recent;
  }
}
