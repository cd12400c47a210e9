// The GitHub Action's script. Everything that a branch can name arrives in the event file or the environment.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../core/findings.js';
import { verifyEvent } from '../flows/review/github-event.js';
import type { Context } from '../git/context.js';
import { ifPresent } from '../system/files.js';
import { type ShardOptions, withShards } from '../testing/shards.js';
import { keepComment } from './github-comment.js';
import { markdownOf } from './render/markdown.js';
import { failClosed } from './respond.js';
import { respondToReviewer, VERIFIED } from './review.js';
import { printLines } from './terminal.js';

function input(name: string): boolean {
  const value = process.env[`GATE_${name.toUpperCase().replace('-', '_')}`] ?? 'false';
  if (value === 'true' || value === 'false') return value === 'true';
  throw refusal('usage', `the input ${name} must be true or false`, { hint: 'correct the workflow.' });
}

/** The workflow carries this folder from the matrix to the job that combines. */
function shardOptions(): ShardOptions {
  const { GATE_SHARD: shard, RUNNER_TEMP = '' } = process.env;
  const folder = join(RUNNER_TEMP, 'plangate-shards');
  if (shard === 'combine')
    return { combine: (ifPresent(() => readdirSync(folder)) ?? []).map((name) => join(folder, name)) };
  return shard ? { shard, out: join(folder, `${Number.parseInt(shard, 10)}.json`) } : {};
}

failClosed(false);
const verdict = (context: Context) => {
  const event: unknown = JSON.parse(readFileSync(process.env.GITHUB_EVENT_PATH ?? '', 'utf8'));
  input('comment');
  const options = { agentsOnly: input('agents-only'), rerun: input('rerun'), strict: input('strict') };
  const shards = shardOptions();
  const rerun = options.rerun || Object.keys(shards).length > 0;
  return withShards(context, shards, (testing) =>
    verifyEvent(testing, process.env.GITHUB_EVENT_NAME, event, { ...options, rerun }),
  );
};
const result = await respondToReviewer({ format: 'github' }, verdict, VERIFIED);
if (process.env.GATE_COMMENT === 'true' && shardOptions().shard === undefined) {
  const obstacle = await keepComment(markdownOf(result), { onlyIfThere: result.gated === false });
  if (obstacle) printLines('stderr', [`Note: the comment was not written, which changes no verdict: ${obstacle}`]);
}
