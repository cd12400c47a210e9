import type { Install, PathChange, ResultsSource } from '../generated/types.js';
import { argvOf } from '../policy/command.js';
import { coveredPaths } from '../policy/globs.js';
import type { Reading } from '../strength/reading.js';
import type { Shard } from './shards.js';

/** How a project is tested. The keys mean what they mean in a contract. */
export interface TestSettings {
  setup: string[];
  install?: Install;
  checks: string[];
  results?: ResultsSource;
  testPaths: string[];
  failFirst: boolean;
  retiring: 'refuse' | 'review';
  quarantine: string[];
  retries: number;
  services: { run: string; ready: string }[];
  variables: Record<string, string>;
  knownFailures: 'refuse' | 'note';
  strength: 'off' | 'note' | 'review';
  probeSeconds: number;
  /** The probe undoes edits of these files only. */
  paths: string[];
  cwd?: string;
  link: string[];
  scratch: string[];
  generated: string[];
  env: string[];
  timeoutSeconds: number;
  sandbox: 'auto' | 'required' | 'off';
  network: boolean;
  parallel: boolean;
}

/** One tree to test against another. */
export interface TestJob {
  settings: TestSettings;
  command: string;
  baseCommit: string;
  /** The branch that commands know the base by, as in `git diff main`. */
  baseBranch: string | undefined;
  /** From the base to the tree under test. */
  edits: PathChange[];
  /** What the edits' syntax trees show. `runTests` adds it under `strength`. */
  reading?: Reading;
  /** Only this part of the tests is run. */
  shard?: Shard;
  /** Checks that nobody has chosen. Each counts only if it passes on the base. */
  tentativeChecks?: string[];
  /** False asks only whether the test and the checks pass on the new tree. */
  compares: boolean;
  /** What earlier jobs on this machine have left may be used. */
  mayRemember: boolean;
  /** Says in each message which tree was tested, where that is not the branch's own. */
  messagePrefix: string;
}

/** For each file that a change adds, the edited files whose text names it, as a test script does. */
export type References = Map<string, string[]>;

/** Whether each test's outcome is compared with and without the change. */
export const comparesResults = ({ compares, settings }: TestJob) => compares && settings.results !== undefined;

export const mustFailFirst = ({ compares, settings }: TestJob) => compares && settings.failFirst;

/** The commands that install a change's own dependencies. None unless it touches one of the manifests. */
export function installCommands({ install }: TestSettings, edits: PathChange[]): string[] {
  return install && edits.map(({ path }) => path).some(coveredPaths(install.files)) ? install.run : [];
}

/** A change's edits of test files, and the others. */
export interface Split {
  tests: PathChange[];
  code: PathChange[];
}

/** `collected` are test files that `testPaths` does not name. */
export function splitEdits({ testPaths }: TestSettings, edits: PathChange[], collected: string[] = []): Split {
  const [matches, others] = [coveredPaths(testPaths), new Set(collected)];
  const isTest = ({ path }: PathChange) => matches(path) || others.has(path);
  return { tests: edits.filter(isTest), code: edits.filter((edit) => !isTest(edit)) };
}

/** As the runs need it: a file with inline tests is on both sides, with one version's code and the other's tests. */
export function splitForRuns({ settings, edits, reading }: TestJob, collected: string[] = []): Split {
  const { tests, code } = splitEdits(settings, edits, collected);
  const mixed = (edit: PathChange, side: 'withOldTests' | 'withNewTests') => {
    const after = reading?.inline.get(edit.path)?.[side];
    return after === undefined ? undefined : after === edit.before ? [] : [{ ...edit, after }];
  };
  return {
    tests: [...tests, ...code.flatMap((edit) => mixed(edit, 'withNewTests') ?? [])],
    code: code.flatMap((edit) => mixed(edit, 'withOldTests') ?? edit),
  };
}

export const isAddition = ({ before }: PathChange) => before === null;

/** The new files among these that the test command itself names. */
export function addedFilesInCommand({ command, settings }: TestJob, edits: PathChange[]): string[] {
  const folder = settings.cwd?.replace(/\/?$/, '/') ?? '';
  const named = argvOf(command).map((word) => (folder + word).replace(/(?<=^|\/)\.\//g, '').replace(/::.*/, ''));
  return edits.flatMap((edit) => (isAddition(edit) && named.includes(edit.path) ? edit.path : []));
}
