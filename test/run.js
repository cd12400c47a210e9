// Runs each test file with uvu in a process of its own, a few at a time. `npm test -- hooks` picks files by name.
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

const wanted = process.argv.slice(2);
const files = readdirSync(import.meta.dirname, { recursive: true })
  .filter((file) => file.endsWith('.test.js') && (wanted.length === 0 || wanted.some((part) => file.includes(part))))
  .sort()
  // The longest start first, so that no core is idle at the end.
  .sort((a, b) => b.startsWith('shapes') - a.startsWith('shapes'));
const totals = { passed: 0, failed: 0, skipped: 0 };

async function runFile(file) {
  const started = Date.now();
  const loader = file.startsWith('core') ? ['--import', 'tsx'] : [];
  const options = { env: { ...process.env, NO_COLOR: '1' }, maxBuffer: 2 ** 26 };
  const { error, output } = await new Promise((done) => {
    execFile(process.execPath, [...loader, join(import.meta.dirname, file)], options, (error, stdout, stderr) =>
      done({ error, output: stdout + stderr }),
    );
  });
  const count = (label) => Number(new RegExp(`^ +${label}: +(\\d+)`, 'm').exec(output)?.[1] ?? 0);
  const [passed, skipped] = [count('Passed'), count('Skipped')];
  // A file that crashes, or ends before uvu has counted, has failed too.
  const failed = Math.max(count('Total') - passed, error || passed + skipped === 0 ? 1 : 0);
  Object.assign(totals, {
    passed: totals.passed + passed,
    failed: totals.failed + failed,
    skipped: totals.skipped + skipped,
  });
  console.log(`${failed ? 'FAIL' : 'ok  '} ${file} (${passed} in ${((Date.now() - started) / 1000).toFixed(0)} s)`);
  for (const line of failed ? [output] : (output.match(/^Skipped: .*/gm) ?? [])) console.log(line);
}

async function work() {
  for (let file = files.shift(); file; file = files.shift()) await runFile(file);
}

await Promise.all(Array.from({ length: Math.min(8, availableParallelism() + 1) }, work));
console.log(`${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
const forbiddenSkips = process.env.GATE_TEST_NO_SKIP ? totals.skipped : 0;
process.exitCode = totals.failed > 0 || totals.passed === 0 || forbiddenSkips > 0 ? 1 : 0;
