// Reads a project's real commits as "strength" does, with no test run, and prints every remark for labelling.
// node test/bench/alarms.js CLONE [COUNT] [TIP]
import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { needsPerson, readingIn } from '../support/reading.js';

const [clone, count = '300', tip = 'HEAD'] = process.argv.slice(2);
const log = execFileSync('git', ['log', '--no-merges', '--min-parents=1', `-${count}`, '--format=%H %s', tip], {
  cwd: clone,
  encoding: 'utf8',
});
const commits = log.trimEnd().split('\n');
const totals = { commits: commits.length, held: 0, noted: 0 };

await readingIn(resolve(clone), async (read) => {
  for (const line of commits) {
    const [id] = line.split(' ');
    const { remarks } = await read(id);
    if (remarks.length === 0) continue;
    const waits = remarks.some(needsPerson);
    totals[waits ? 'held' : 'noted']++;
    console.log(
      `${waits ? 'HOLD' : 'NOTE'} ${id.slice(0, 8)} ${line.slice(id.length + 1, id.length + 70)} (${remarks.length})`,
    );
    for (const { code, kind, how, test, path, before, after } of remarks.slice(0, 3))
      console.log(
        [`  ${kind ?? `${code} ${how}`} ${test ?? path}`, before && `- ${before}`, after && `+ ${after}`]
          .filter(Boolean)
          .join('\n    '),
      );
  }
});
console.log(totals);
