// Turns on jest's JSON report, which leaves the project's own reporters as they are.

import { existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join, resolve } from 'node:path';
import {
  dropFlags,
  entryMatching,
  FOLDER,
  leaveChildrenAlone,
  startReport,
  titleOf,
  type WriteEvent,
  wantedFiles,
} from './shared.js';

interface JestFile {
  name: string;
  status: string;
  message: string;
  assertionResults: {
    ancestorTitles: string[];
    title: string;
    status: string;
    failing?: boolean;
    failureMessages: string[] | null;
  }[];
}

function report(write: WriteEvent, file: string): void {
  if (!existsSync(file)) return;
  const { testResults, wasInterrupted }: { testResults: JestFile[]; wasInterrupted: boolean } = JSON.parse(
    readFileSync(file, 'utf8'),
  );
  for (const { name: suite, status, message, assertionResults } of testResults) {
    for (const test of assertionResults) {
      const event =
        test.status === 'failed' ? 'failed' : test.status === 'passed' && !test.failing ? 'passed' : 'skipped';
      write({ event, suite, name: titleOf([...test.ancestorTitles, test.title]), message: test.failureMessages?.[0] });
    }
    if (status === 'failed' && assertionResults.every((test) => test.status !== 'failed'))
      write({ event: 'failed', suite, name: '', message });
  }
  if (!wasInterrupted) write({ event: 'end' });
}

if (entryMatching(/\/jest(-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/)) {
  leaveChildrenAlone();
  dropFlags(/^(--bail(=|$)|-b$|--json$)/);
  const { argv } = process;
  const at = argv.findIndex((word) => /^--output(File|-file)(=|$)/.test(word));
  const theirs = argv[at]?.split('=')[1] ?? (at < 0 ? undefined : argv[at + 1]);
  const file = resolve(theirs ?? join(FOLDER, `jest-${process.pid}-${Date.now()}.json`));
  rmSync(file, { force: true });
  const flags = ['--json=true', '--bail=0', ...(theirs ? [] : [`--outputFile=${file}`])];

  const wanted = wantedFiles();
  if (wanted && !argv.some((word) => word.startsWith('--filter'))) {
    // jest 30 takes paths from a filter, and earlier versions objects.
    const isOld = Number.parseInt(versionOfJest(), 10) < 30;
    const filter = `${file}.filter.cjs`;
    const source = `const wanted = new Set(${JSON.stringify(wanted)});
module.exports = async (paths) => ({ filtered: paths.filter((path) => wanted.has(path))${isOld ? '.map((test) => ({ test }))' : ''} });`;
    writeFileSync(join(FOLDER, basename(filter)), source);
    flags.push(`--filter=${join(FOLDER, basename(filter))}`, '--passWithNoTests=true');
  }
  argv.splice(2, 0, ...flags);
  startReport((write) => report(write, file));
}

function versionOfJest(): string {
  const manifest = createRequire(realpathSync(process.argv[1] ?? '')).resolve('jest-cli/package.json');
  return JSON.parse(readFileSync(manifest, 'utf8')).version;
}
