// Shares one command's runs out among the jobs of a CI matrix, and puts together what they saw.
import { readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, note, type Report, refusal } from '../core/findings.js';
import { GATE_VERSION } from '../core/generated/version.js';
import type { TestSession } from '../core/judge/runs.js';
import { sha256 } from '../core/objects/ids.js';
import type { TestJob } from '../core/runs/job.js';
import type { ObservedRun } from '../core/runs/run.js';
import type { Shard } from '../core/runs/shards.js';
import { quote } from '../core/text.js';
import type { Context } from '../git/context.js';
import type { Repository } from '../git/repository.js';
import { FileEditor } from '../system/file-editor.js';
import { prepareJob, runTests } from './run-tests.js';

const FORMAT = 'urn:plangate:shard:v1';
const MAX_SHARDS = 256;

export interface ShardOptions {
  /** As `I/N`. */
  shard?: string;
  out?: string;
  combine?: string[];
}

/** Whoever makes runs asks this, so that it need not know whether they are shared out. */
export interface TestingContext extends Context {
  test?(job: TestJob): Promise<TestSession>;
}

export const sessionFor = ({ repository, test }: TestingContext, job: TestJob) =>
  test ? test(job) : runTests(repository, job);

interface ShardFile extends Shard {
  format: string;
  /** By `keyOfJob`. */
  sessions: Record<string, Pick<TestSession, 'sandbox' | 'notes'> & { runs: [string, ObservedRun][] }>;
}

/** Does `work` as one shard, or from the files of them all, or as usual. */
export async function withShards<T extends Report>(
  context: Context,
  { shard, out, combine }: ShardOptions,
  work: (context: TestingContext) => Promise<T>,
): Promise<T> {
  const { repository, cwd } = context;
  if ((shard === undefined) !== (out === undefined) || (combine && shard !== undefined))
    throw refusal('usage', '--shard and --out go together, and --combine goes alone');
  if (combine) {
    const files = allOfOneRun(combine.map((file) => readShardFile(resolve(cwd, file))));
    return work({ ...context, test: (job) => combined(repository, job, files) });
  }
  if (shard === undefined || out === undefined) return work(context);

  const [index = 0, count = 0] = /^\d+\/\d+$/.test(shard) ? shard.split('/').map(Number) : [];
  if (index < 1 || index > count || count > MAX_SHARDS)
    throw refusal('usage', `--shard is ${quote(shard)}`, {
      hint: `write it as I/N, such as 3/8, with N up to ${MAX_SHARDS}.`,
    });
  const file: ShardFile = { format: FORMAT, index, count, sessions: {} };
  // An earlier file must not stand in for a shard that ends early.
  rmSync(resolve(cwd, out), { force: true });
  const test = async (job: TestJob) => {
    const { canNarrow } = await import('../runner/results/collect.js');
    if (!(await canNarrow(job.settings.results)))
      throw refusal('usage', `gate can't run a part of ${quote(job.command)}`, {
        hint: 'leave out --shard, or give the contract the "results" of a runner that can be narrowed.',
      });
    const session = await runTests(repository, partOf(job, { index, count }));
    file.sessions[await keyOfJob(repository, job)] = {
      runs: [...session.runs],
      sandbox: session.sandbox,
      notes: session.notes,
    };
    return session;
  };
  const result = await work({ ...context, test });
  new FileEditor(cwd).write(resolve(cwd, out), JSON.stringify(file));
  const partial = note('manual-step', `this is what shard ${shard} saw, and no verdict on the whole`, {
    hint: 'give the files of all the shards to --combine.',
  });
  return { ...result, notes: [...result.notes, partial] };
}

/** The checks run once. A mutant must meet every test, so no shard can try one. */
function partOf(job: TestJob, shard: Shard): TestJob {
  const checks = shard.index === 1 ? {} : { checks: [] };
  return {
    ...job,
    shard,
    mayRemember: false,
    settings: { ...job.settings, ...checks, failFirst: false, probeSeconds: 0 },
    tentativeChecks: shard.index === 1 ? job.tentativeChecks : [],
  };
}

/** The two trees and the settings. */
async function keyOfJob(
  { objects }: Repository,
  { settings, command, baseCommit, edits, compares, tentativeChecks }: TestJob,
) {
  const { tree } = await objects.commit(baseCommit);
  return sha256(
    JSON.stringify([GATE_VERSION, tree, edits, { ...settings, probeSeconds: 0 }, command, compares, tentativeChecks]),
  );
}

function readShardFile(file: string): ShardFile {
  try {
    const parsed = JSON.parse(readFileSync(file, 'utf8').replace(/^\ufeff/, ''));
    if (parsed.format === FORMAT && parsed.sessions) return parsed;
  } catch (cause) {
    throw refusal('shard-missing', `${file} can't be read: ${messageOf(cause)}`, { cause });
  }
  throw refusal('shard-missing', `${file} is not the file of a shard`);
}

function allOfOneRun(files: ShardFile[]): ShardFile[] {
  const count = files[0]?.count ?? 1;
  if (files.some((file) => file.count !== count))
    throw refusal('shard-missing', 'the files are from runs with different numbers of shards');
  return Array.from({ length: Math.min(Math.max(1, count), MAX_SHARDS) }, (_, at) => {
    const [file, repeat] = files.filter(({ index }) => index === at + 1);
    if (file && !repeat) return file;
    throw refusal('shard-missing', `shard ${at + 1}/${count} ${file ? 'is given twice' : 'is missing'}`);
  });
}

async function combined(repository: Repository, asked: TestJob, files: ShardFile[]): Promise<TestSession> {
  const [key, { job, references }] = await Promise.all([keyOfJob(repository, asked), prepareJob(repository, asked)]);
  const shards = files.map(({ index, count, sessions }) => {
    const seen = sessions[key];
    if (!seen)
      throw refusal(
        'shard-missing',
        `shard ${index}/${count} is of other trees or other settings, or ended before its tests`,
      );
    return { ...seen, job: partOf(job, { index, count }), references, runs: new Map(seen.runs), probe: {} };
  });
  return { job, references, runs: new Map(), probe: {}, sandbox: '', notes: [], shards };
}
