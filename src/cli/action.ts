// The GitHub Action's script. Everything that a branch can name arrives in the event file or the environment.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, refusal } from '../core/findings.js';
import { verifyEvent } from '../flows/review/github-event.js';
import { ForgeApi } from '../forge/api.js';
import { type GitHubEvent, parseEvent } from '../forge/github-event.js';
import { keepComment, setStatus } from '../forge/github-report.js';
import type { Context } from '../git/context.js';
import { ifPresent } from '../system/files.js';
import { type ShardOptions, withShards } from '../testing/shards.js';
import { headlineOf, markdownOf } from './render/markdown.js';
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

/** A verdict does not depend on whether the forge can be told of it. A status that is missing holds the merge back. */
const tell = (what: string, permission: string, telling: Promise<void>) =>
  telling.catch((error) =>
    printLines('stderr', [
      `Note: the ${what} was not written: ${messageOf(error)}. The token needs "${permission}: write", which that of a fork never has.`,
    ]),
  );

failClosed(false);
const { GITHUB_API_URL = 'https://api.github.com', GITHUB_SERVER_URL, GITHUB_REPOSITORY, GITHUB_RUN_ID } = process.env;
// The token comes on standard input, since a test could read it in the environment of any process above it.
const api = new ForgeApi(GITHUB_API_URL, readFileSync(0, 'utf8').trim());
const github = { api, path: `/repos/${GITHUB_REPOSITORY}` };
const isWanted = (name: string) => process.env[`GATE_${name}`] === 'true';
const target_url = GITHUB_RUN_ID && `${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}/actions/runs/${GITHUB_RUN_ID}`;
let event: GitHubEvent | undefined;

async function showStatus(state: 'pending' | 'success' | 'failure', description: string): Promise<void> {
  if (event && isWanted('STATUS'))
    await tell('status', 'statuses', setStatus(github, event, { state, description, target_url }));
}

async function verdict(context: Context) {
  const payload: unknown = JSON.parse(readFileSync(process.env.GITHUB_EVENT_PATH ?? '', 'utf8'));
  const started = parseEvent(process.env.GITHUB_EVENT_NAME, payload);
  event = started;
  // An earlier success must not stand while a dismissed review is being noticed, nor if this job dies.
  await showStatus('pending', 'checking');
  for (const name of ['comment', 'status']) input(name);
  const options = { agentsOnly: input('agents-only'), rerun: input('rerun'), strict: input('strict') };
  const shards = shardOptions();
  const rerun = options.rerun || Object.keys(shards).length > 0;
  return withShards(context, shards, (testing) => verifyEvent(testing, github, started, { ...options, rerun }));
}

const result = await respondToReviewer({ format: 'github' }, verdict, VERIFIED);
// A shard has no verdict, and a job that a newer one has cancelled must not write over that one's words.
if (!shardOptions().shard && !result.findings.some(({ code }) => code === 'interrupted')) {
  await showStatus(result.ok ? 'success' : 'failure', headlineOf(result).replace(/.*: /, ''));
  if (event?.pull && isWanted('COMMENT')) {
    const onlyIfThere = result.gated === false;
    await tell('comment', 'pull-requests', keepComment(github, event.pull.number, markdownOf(result), { onlyIfThere }));
  }
}
