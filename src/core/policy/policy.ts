import { refusal } from '../findings.js';
import { validate } from '../generated/policy.js';
import type { Condition, ContractFile, PolicyFile, SignerEntry, ToolFile } from '../generated/types.js';
import { decodeText, type Parsed, parseJsonText } from '../input/document.js';
import { validated } from '../input/validation.js';
import { isWellFormedPath } from '../plan/paths.js';
import { listed, quote } from '../text.js';
import { splitCommand } from './command.js';
import { allowedPaths, coveredPaths, type Matcher } from './globs.js';
import { withInheritedKeys } from './inheritance.js';

export const POLICY_FILES = ['.gaterc.json', '.gaterc.yaml', '.gaterc.yml'] as const;
export const DEFAULT_CONTRACT = 'default';

/** The validator fills in the schema's defaults, so only keys without one stay optional. */
type Defaulted<T, Optional extends keyof T> = Required<Omit<T, Optional>> & Pick<T, Optional>;

export type Contract = Defaulted<ContractFile, 'schema' | 'signers' | 'results' | 'extends' | 'cwd' | 'install'>;
export type Tool = Defaulted<ToolFile, 'dryRun'>;

export interface Policy extends Defaulted<PolicyFile, '$schema' | 'startContract' | 'reviewers'> {
  contracts: Record<string, Contract>;
  tools: Record<string, Tool>;
}

export async function parsePolicy(fileName: string, bytes: Uint8Array): Promise<Parsed<Policy>> {
  const text = decodeText(bytes);
  if (text.problem !== undefined) return text;
  const document = fileName.endsWith('.json')
    ? parseJsonText(text.value)
    : (await import('../input/yaml.js')).parseYaml(text.value);
  const shaped = validated(withInheritedKeys(document), validate);
  if (shaped.problem !== undefined) return shaped;
  const policy = shaped.value as Policy;
  const [fault] = faultsIn(policy);
  return fault === undefined ? { value: policy } : { problem: `is not valid: ${fault}` };
}

export function findContract(policy: Policy, name: string): Contract | undefined {
  return Object.hasOwn(policy.contracts, name) ? policy.contracts[name] : undefined;
}

export function chosenContract(policy: Policy, name: string): Contract {
  const contract = findContract(policy, name);
  if (contract) return contract;
  throw refusal('usage', `the policy has no contract ${quote(name)}`, {
    hint: `choose one with --contract: ${listed(Object.keys(policy.contracts))}.`,
  });
}

export function acceptedSigners(policy: Policy, contract: Contract): SignerEntry[] {
  return policy.signers.filter(({ name }) => contract.signers?.includes(name) ?? true);
}

/** What JSON Schema can't say. */
function* faultsIn(policy: Policy): Generator<string> {
  yield* globFaults('the top level', [...policy.agentBranches, ...policy.agentEmails, ...policy.inspect]);
  if (policy.startContract !== undefined && !findContract(policy, policy.startContract))
    yield `startContract is ${quote(policy.startContract)}, which is no contract`;
  for (const [name, contract] of Object.entries(policy.contracts)) {
    const key = `contracts.${name}`;
    for (const list of ['tests', 'checks', 'setup'] as const) yield* commandFaults(`${key}.${list}`, contract[list]);
    for (const list of ['paths', 'reviewPaths', 'frozen', 'testPaths', 'scratch', 'generated', 'link'] as const)
      yield* globFaults(`${key}.${list}`, contract[list]);
    if (typeof contract.results === 'object') yield* globFaults(`${key}.results.junit`, [contract.results.junit]);
    yield* pathFaults(`${key}.schema`, [contract.schema]);
    yield* pathFaults(`${key}.cwd`, contract.cwd === '.' ? [] : [contract.cwd?.replace(/(?<=.)\/$/, '')]);
    yield* commandFaults(
      `${key}.services`,
      contract.services.flatMap(({ run, ready }) => [run, ready]),
    );
    yield* globFaults(`${key}.install.files`, contract.install?.files ?? []);
    yield* commandFaults(`${key}.install.run`, contract.install?.run ?? []);
  }
  for (const [name, tool] of Object.entries(policy.tools)) yield* toolFaults(`tools.${name}`, tool);
}

function* toolFaults(key: string, tool: Tool): Generator<string> {
  if (tool.writes.length > 0 && tool.dryRun === undefined) yield `${key} has "writes", so it needs a "dryRun"`;
  if (tool.arguments.slice(0, -1).some((slot) => typeof slot !== 'string' && slot.paths !== undefined)) {
    yield `${key}.arguments has a "paths" slot that is not the last`;
  }
  if (tool.before.some(({ changed }) => changed !== undefined))
    yield `${key}.before has "changed", which only "after" can tell`;
  const conditions: Condition[] = [...tool.before, ...tool.after];
  yield* commandFaults(key, [tool.dryRun, ...conditions.map(({ command }) => command)]);
  yield* pathFaults(
    key,
    conditions.map(({ quiet, changed, exists }) => (quiet ?? changed ?? exists)?.replace(/\/$/, '')),
  );
  yield* globFaults(`${key}.writes`, tool.writes);
}

function* commandFaults(key: string, commands: (string | undefined)[]): Generator<string> {
  for (const command of commands) {
    const problem = command === undefined ? undefined : splitCommand(command).problem;
    if (problem) yield `${key} has the command ${quote(command)}, which ${problem}`;
  }
}

function* pathFaults(key: string, paths: (string | undefined)[]): Generator<string> {
  for (const path of paths) {
    if (path !== undefined && !isWellFormedPath(path)) {
      yield `${key} has the path ${quote(path)}; wanted a plain path from the repository's root, such as "docs/a.json"`;
    }
  }
}

/** Such a glob would match nothing, and in `frozen` or an exclusion that would go unnoticed. */
function* globFaults(key: string, globs: string[]): Generator<string> {
  for (const glob of globs) {
    if (/^!?(\/|\.\.\/|\s)|^!$|\s$/.test(glob)) {
      yield `${key} has the glob ${quote(glob)}; wanted one from the repository's root, with no leading slash or outer space`;
    }
  }
}

/** The paths that a plan may touch: those of `paths`, and those that a person can approve. */
export function plannablePaths({ paths, reviewPaths }: Contract): Matcher {
  const [isAllowed, isForReview] = [allowedPaths(paths), coveredPaths(reviewPaths)];
  return (path) => isAllowed(path) || isForReview(path);
}
