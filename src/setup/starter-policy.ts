import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import stringify from 'json-stringify-pretty-compact';
import { refusal } from '../core/findings.js';
import type { Approver, ContractFile, PolicyFile, SignerEntry } from '../core/generated/types.js';
import { allowedPaths } from '../core/policy/globs.js';
import { DEFAULT_CONTRACT } from '../core/policy/policy.js';
import { isInside } from '../system/files.js';
import { commitStyleOf } from './commit-style.js';
import { TEST_SUPPORT } from './presets/preset.js';
import type { Project } from './project.js';
import type { FoundProject } from './projects.js';
import { resultsFor } from './runners.js';
import { asGlob, DOCUMENTS_AT_ROOT, derivedPaths, pathsGlobFor } from './starter-paths.js';

export interface Wishes {
  paths: string[];
  tests: string[];
  /** The command that a hint should name. */
  command?: 'init' | 'inspect';
}

const USUAL_TEST_PATHS = ['**/{test,tests,spec}/**', TEST_SUPPORT];
export const PROBE_SECONDS = 20;
export const WORK_CONTRACT = 'work';

/** For an agent that edits files: any honest commit either lands or waits for a person. */
const FOR_WORK = {
  failFirst: false,
  amendable: true,
  maxFiles: 100,
  reviewPaths: ['**'],
  knownFailures: 'note',
} satisfies ContractFile;

/** Where hosted agents push their work. They write no plans, so the required check inspects it. */
const HOSTED_AGENTS = ['claude/**', 'codex/**', 'copilot/**', 'cursor/**', 'devin/**'];

/** Three contracts for the main project, and one for each of the others. Keys with their default value are left out.
 * The `checks` have not been tried. */
export function starterContracts(
  [main, ...found]: [FoundProject, ...FoundProject[]],
  wishes: Wishes,
): Record<string, ContractFile> {
  const others = wishes.tests.length > 0 ? [] : found;
  const all = [main, ...others];
  const usual = contractFor(main, all, wishes);
  const contracts: Record<string, ContractFile> = {
    default: usual,
    refactor: { extends: DEFAULT_CONTRACT, failFirst: false, frozen: usual.testPaths },
    [WORK_CONTRACT]: { extends: DEFAULT_CONTRACT, ...FOR_WORK },
  };
  for (const other of others) {
    const wanted = other.folder ? contractNameFor(other.folder) : `${other.preset?.kind}`;
    let name = wanted;
    for (let count = 2; Object.hasOwn(contracts, name); count++) name = `${wanted}-${count}`;
    contracts[name] = { ...contractFor(other, all, { paths: [], tests: [] }), ...FOR_WORK };
  }
  return contracts;
}

export const contractNameFor = (folder: string) =>
  basename(folder)
    .replace(/[^\w.-]/g, '-')
    .replace(/^[^a-z\d]+/i, '')
    .slice(0, 50) || 'project';

function contractFor({ folder, project, preset }: FoundProject, all: FoundProject[], wishes: Wishes): ContractFile {
  const tests = wishes.tests.length > 0 ? wishes.tests : [preset?.test ?? []].flat();
  if (tests.length === 0) {
    throw refusal(
      'usage',
      preset ? `this ${preset.name} project has no test script` : 'this is no kind of project that gate knows',
      {
        detail: preset
          ? undefined
          : 'It looked for package.json, pyproject.toml, setup.py, requirements.txt, manage.py, go.mod, Cargo.toml, pom.xml, build.gradle and CMakeLists.txt.',
        hint: `name the command that runs the tests: \`gate ${wishes.command ?? 'init'} --test "make test"\`.`,
      },
    );
  }
  const results = resultsFor(project, tests);
  const { link, scratch, generated, setup, network, install, checks = [], testPaths = USUAL_TEST_PATHS } = preset ?? {};
  const inFolder = (glob: string) => (folder === '' ? glob : glob.replace(/^!?/, (not) => `${not}${asGlob(folder)}/`));
  // A glob that starts anywhere needs no folder before it.
  const fromRoot = (globs: string[]) => globs.map((glob) => (/^!?\*\*\//.test(glob) ? glob : inFolder(glob)));
  // Another project's files are not what this one's tests cover.
  const inner = all
    .filter((other) => other.folder !== folder && isInside(folder, other.folder))
    .map((other) => other.folder);
  const own = {
    ...project,
    files: project.files.filter((file) => !inner.some((other) => isInside(other, join(folder, file)))),
  };
  const around = folder !== '' && all.length === 1 ? DOCUMENTS_AT_ROOT : [];
  const derived = [...around, ...fromRoot(derivedPaths(own, preset, testPaths))];
  const shadowed = inner
    .filter((other) => allowedPaths(derived)(`${other}/README.md`))
    .map((other) => `!${asGlob(other)}`);
  return {
    cwd: folder || undefined,
    paths:
      wishes.paths.length > 0
        ? wishes.paths.map((given) => inFolder(pathsGlobFor(project, given)))
        : [...derived, ...shadowed],
    tests,
    ...(results && { results, retiring: 'review', retries: 2 }),
    strength: 'review',
    testPaths: fromRoot(testPaths),
    checks: checks.length > 0 ? checks : undefined,
    probeSeconds: results && PROBE_SECONDS,
    maxFiles: 10,
    maxContentLength: 40_000,
    edits: ['content', 'replace', 'delete', 'open'],
    link: link && fromRoot(link),
    scratch: scratch && fromRoot(scratch),
    generated: generated && fromRoot(generated),
    setup,
    network,
    install: install && { ...install, files: fromRoot(install.files) },
  };
}

export function starterPolicy(
  repository: Project,
  contracts: Record<string, ContractFile>,
  { signer, approvers, tools }: { signer: SignerEntry; approvers: Approver[]; tools: PolicyFile['tools'] },
): PolicyFile {
  // The file is committed, so it may name only what every clone has.
  const local = './node_modules/plangate';
  return {
    $schema: existsSync(join(repository.root, local)) ? `${local}/schemas/policy.schema.json` : undefined,
    version: 1,
    signers: [signer],
    approvers: approvers.length > 0 ? approvers : undefined,
    commits: commitStyleOf(repository),
    inspect: HOSTED_AGENTS,
    startContract: WORK_CONTRACT,
    contracts,
    tools,
  };
}

/** Short lists stay on one line, so that the policy fits on a screen. */
export const policyText = (policy: unknown) => `${stringify(policy, { maxLength: 140 })}\n`;
