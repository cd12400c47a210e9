import { type Finding, finding } from '../findings.js';
import { validate } from '../generated/plan.js';
import type { Plan, PlanEntry } from '../generated/types.js';
import { dig, type Parsed } from '../input/document.js';
import { validated } from '../input/validation.js';
import { LIMITS } from '../limits.js';
import { type FileState, kindOf, modeOf, PLAIN_FILE_MODE } from '../objects/file-state.js';
import { stateOfContent } from '../objects/ids.js';
import { coveredPaths } from '../policy/globs.js';
import { type Contract, DEFAULT_CONTRACT, type Policy, plannablePaths } from '../policy/policy.js';
import type { TeamSchema } from '../policy/team-schema.js';
import { listed, quote } from '../text.js';
import { applyReplacements, formOf } from './entries.js';
import { ancestorsOf, checkPath, foldCase, type KindAt } from './paths.js';

/** As much of the commit under a plan as the plan's paths reach. */
export interface Base {
  commit: string;
  states: Map<string, FileState>;
  /** Of the files that `replace` entries edit. */
  contents: Map<string, Buffer>;
  /** All that is below each folder which a plan names as a file. */
  folders: Map<string, string[]>;
}

export interface PlanRules {
  policy: Policy;
  contractName: string;
  contract: Contract;
  teamSchema: TeamSchema | null;
  base: Base;
}

/** What a plan makes of one path. Null bytes delete it. */
export interface Write {
  path: string;
  before: FileState | null;
  after: FileState | null;
  bytes: Buffer | null;
}

export interface CheckedPlan {
  findings: Finding[];
  /** Present when the document has a plan's shape, whatever its other faults. */
  plan?: Plan;
  /** One for each sound entry that is not open. */
  writes: Write[];
}

export const isOpenPlan = (plan: Plan) => plan.files.every((entry) => formOf(entry) === 'open');

export function contractNameOf(document: unknown): string {
  const name = dig(document, 'contract');
  return typeof name === 'string' ? name : DEFAULT_CONTRACT;
}

/** The entries of a document of any shape, so that a hostile path is found among other faults too. */
export function looseEntries(document: unknown): { path: string; replaces: boolean; givesContent: boolean }[] {
  const files = dig(document, 'files');
  return (Array.isArray(files) ? files : [files]).flatMap((entry: unknown) => {
    const path = typeof entry === 'string' ? entry : dig(entry, 'path');
    const has = (key: string) => dig(entry, key) !== undefined;
    return typeof path === 'string' ? [{ path, replaces: has('replace'), givesContent: has('content') }] : [];
  });
}

export function checkPlan(document: Parsed, rules: PlanRules): CheckedPlan {
  const findings = [...pathFindings(document.value, rules), ...testFindings(document.value, rules)];
  const shaped = validated(document, validate);
  if (shaped.problem !== undefined)
    return { findings: [...findings, invalid(`the plan ${shaped.problem}`)], writes: [] };

  const plan = shaped.value;
  const refusedPaths = new Set(findings.map(({ path }) => path));
  const obstacles = obstaclesTo(plan, rules.base);
  const outcomes = plan.files
    .filter(({ path }) => !refusedPaths.has(path))
    .flatMap((entry) => outcomeOf(entry, rules, obstacles));
  const writes = outcomes.filter((outcome) => 'bytes' in outcome);
  findings.push(
    ...outcomes.filter((outcome) => 'code' in outcome),
    ...wholePlanFindings(plan, rules),
    ...frozenFindings(plan, writes, rules),
  );
  if (findings.length === 0 && !isOpenPlan(plan) && writes.every(({ before, after }) => before === after)) {
    findings.push(finding('empty-change', 'the plan leaves every file as it is'));
  }
  return { findings, plan, writes };
}

const invalid = (message: string, path?: string) => finding('plan-invalid', message, { path });

function kindsIn({ states }: Base): KindAt {
  return (path) => {
    const state = states.get(path);
    return state === undefined ? undefined : kindOf(state);
  };
}

/** The planned files that may go, so that a folder can take a file's place, or a file a folder's. */
function removableFiles(plan: Plan, base: Base): Set<string> {
  const mayGo = plan.files.filter((entry) => ['delete', 'open'].includes(formOf(entry))).map(({ path }) => path);
  return new Set(mayGo.filter((path) => kindsIn(base)(path) === 'file'));
}

/** What stands in an entry's way. A folder that the plan empties does not. */
function obstaclesTo(plan: Plan, base: Base): Obstacles {
  const removable = removableFiles(plan, base);
  const isEmptied = (folder: string) => base.folders.get(folder)?.every((path) => removable.has(path));
  return {
    at: (path) => (isEmptied(path) ? undefined : kindsIn(base)(path)),
    above: (path) => ancestorsOf(path).find((above) => kindsIn(base)(above) === 'file' && !removable.has(above)),
  };
}

interface Obstacles {
  at: KindAt;
  /** A file where the path needs a folder. */
  above(path: string): string | undefined;
}

function pathFindings(document: unknown, { policy, contract, contractName, base }: PlanRules): Finding[] {
  const allowance = `the contract ${quote(contractName)}, which allows ${listed([...contract.paths, ...contract.reviewPaths])}`;
  const pathRules = { policy, allows: plannablePaths(contract), allowance, kindAt: kindsIn(base) };
  const findings = looseEntries(document).flatMap(({ path }) => checkPath(path, pathRules) ?? []);
  const hostileFirst = findings.toSorted(
    (a, b) => Number(a.code === 'plan-invalid') - Number(b.code === 'plan-invalid'),
  );
  return hostileFirst.slice(0, LIMITS.planFiles);
}

export function hostileUnderAnyContract(document: unknown, policy: Policy, base: Base): Finding[] {
  const rules = { policy, allows: () => true, allowance: '', kindAt: kindsIn(base) };
  return looseEntries(document)
    .flatMap(({ path }) => checkPath(path, rules) ?? [])
    .slice(0, LIMITS.planFiles);
}

function testFindings(document: unknown, { contract }: PlanRules): Finding[] {
  const command = dig(document, 'test_command');
  if (typeof command !== 'string' || contract.tests.includes(command)) return [];
  const detail = `The contract allows: ${listed(contract.tests)}`;
  return [finding('test-forbidden', `the plan's test command ${quote(command)} is not on the allowlist`, { detail })];
}

function outcomeOf(entry: PlanEntry, { contract, base }: PlanRules, obstacles: Obstacles): (Write | Finding)[] {
  const { path } = entry;
  const fault = entryFault(entry, contract, obstacles);
  if (fault) return [invalid(fault, path)];
  const before = (obstacles.at(path) && base.states.get(path)) ?? null;
  const written = (bytes: Buffer): Write => {
    const mode = before === null ? PLAIN_FILE_MODE : modeOf(before);
    return { path, before, after: stateOfContent(mode, bytes, base.commit), bytes };
  };
  if (entry.content !== undefined) return [written(Buffer.from(entry.content))];
  if (entry.delete) return [{ path, before, after: null, bytes: null }];
  if (!entry.replace) return [];
  const replaced = applyReplacements(base.contents.get(path) ?? Buffer.alloc(0), entry.replace);
  return [
    replaced.problem === undefined
      ? written(replaced.value)
      : invalid(`the text to replace must occur exactly once, and ${replaced.problem}`, path),
  ];
}

function entryFault(entry: PlanEntry, contract: Contract, obstacles: Obstacles): string | undefined {
  const form = formOf(entry);
  if (!contract.edits.includes(form))
    return `the plan has an entry of the form "${form}"; the contract's "edits" allows ${listed(contract.edits)}`;
  const kind = obstacles.at(entry.path);
  if (kind === 'folder') return 'the plan names a folder where a file is wanted';
  const blocking = obstacles.above(entry.path);
  if (blocking) return `the plan needs a folder where the file ${blocking} is`;
  if (kind === undefined && (form === 'delete' || form === 'replace'))
    return `the plan has a "${form}" entry for a file that does not exist`;
  for (const text of [entry.content ?? '', ...(entry.replace ?? []).flatMap((pair) => [pair.old, pair.new])]) {
    if (!text.isWellFormed()) return 'the plan has text with a lone surrogate, which UTF-8 cannot hold';
    const length = text.replace(/[\udc00-\udfff]/g, '').length;
    if (length > contract.maxContentLength)
      return `the plan has a text of ${length} characters; "maxContentLength" is ${contract.maxContentLength}`;
  }
  return undefined;
}

function* wholePlanFindings(plan: Plan, { contract, teamSchema, base }: PlanRules): Generator<Finding> {
  if (plan.files.length > contract.maxFiles)
    yield invalid(`the plan names ${plan.files.length} files; "maxFiles" is ${contract.maxFiles}`);
  if (!isOpenPlan(plan) && plan.files.some((entry) => formOf(entry) === 'open'))
    yield invalid('the plan mixes open entries with others');

  const removable = removableFiles(plan, base);
  const staying = plan.files.filter(({ path }) => !removable.has(path));
  const neededFolders = new Set(staying.flatMap(({ path }) => ancestorsOf(foldCase(path))));
  const seen = new Set<string>();
  for (const { path } of plan.files) {
    const folded = foldCase(path);
    if (seen.has(folded)) yield invalid('the plan names one path twice, or twice but for case', path);
    if (neededFolders.has(folded) && !removable.has(path))
      yield invalid('the plan names a file where another entry needs a folder', path);
    seen.add(folded);
  }

  if (contract.schema === undefined) return;
  const { contract: _addedByGate, ...asWritten } = plan;
  const problem = teamSchema ? validated({ value: asWritten }, teamSchema.validate).problem : 'could not be checked';
  if (problem) yield invalid(`under ${contract.schema}, the plan ${problem}`);
}

function frozenFindings(plan: Plan, writes: Write[], { contract, base }: PlanRules): Finding[] {
  const isFrozen = coveredPaths(contract.frozen);
  const untouched = new Set(writes.filter(({ before, after }) => before === after).map(({ path }) => path));
  return plan.files
    .filter(({ path }) => kindsIn(base)(path) === 'file' && isFrozen(path) && !untouched.has(path))
    .map(({ path }) => finding('frozen-file', 'the plan would change a file that the contract freezes', { path }));
}
