import type { ContractFile, PolicyFile } from '../core/generated/types.js';
import { dig } from '../core/input/document.js';
import { DEFAULT_CONTRACT, findContract, type Policy } from '../core/policy/policy.js';
import type { Project } from './project.js';
import { projectAt } from './projects.js';
import { resultsFor } from './runners.js';
import { contractNameFor, PROBE_SECONDS, WORK_CONTRACT } from './starter-policy.js';

export type Addition = [path: string[], value: unknown];

/** What a fresh policy has and an older one lacks. No key that the team has set is changed. */
export function additionsTo(written: PolicyFile, policy: Policy, fresh: PolicyFile, project: Project): Addition[] {
  const additions: Addition[] = [];
  const add = (path: string[], value: unknown) => {
    if (value !== undefined && dig(written, ...path) === undefined) additions.push([path, value]);
  };
  for (const [name, contract] of Object.entries(policy.contracts)) {
    const isOwn = written.contracts[name]?.extends === undefined;
    const results =
      isOwn && !contract.results ? resultsFor(projectAt(project, contract.cwd ?? ''), contract.tests) : undefined;
    add(['contracts', name, 'results'], results);
    add(['contracts', name, 'retiring'], results && 'review');
    add(['contracts', name, 'retries'], isOwn && (results || contract.results) ? 2 : undefined);
    add(['contracts', name, 'probeSeconds'], isOwn && (results || contract.results) ? PROBE_SECONDS : undefined);
    add(['contracts', name, 'strength'], isOwn ? 'review' : undefined);
  }
  const { default: freshDefault, refactor: _refactor, [WORK_CONTRACT]: work, ...others } = fresh.contracts;
  if (findContract(policy, WORK_CONTRACT)?.results)
    add(['contracts', WORK_CONTRACT, 'knownFailures'], work?.knownFailures);
  const usual = findContract(policy, DEFAULT_CONTRACT);
  if (usual && usual.cwd === freshDefault?.cwd) {
    add(['contracts', DEFAULT_CONTRACT, 'generated'], freshDefault?.generated);
    const edits = usual.edits.includes('open') ? undefined : ['open'];
    add(['contracts', WORK_CONTRACT], {
      ...work,
      edits,
      install: usual.install ? undefined : freshDefault?.install,
      testPaths: usual.testPaths.length > 0 ? undefined : freshDefault?.testPaths,
    });
    if (!findContract(policy, WORK_CONTRACT)) add(['startContract'], WORK_CONTRACT);
  } else if (freshDefault?.cwd) {
    others[contractNameFor(freshDefault.cwd)] = { ...freshDefault, ...work, extends: undefined };
  }
  const isCovered = ({ cwd, tests }: ContractFile) =>
    Object.values(policy.contracts).some(
      (other) => other.cwd === cwd && (cwd !== undefined || other.tests[0] === tests?.[0]),
    );
  for (const [name, contract] of Object.entries(others)) if (!isCovered(contract)) add(['contracts', name], contract);
  add(['approvers'], fresh.approvers);
  add(['commits'], fresh.commits);
  add(['inspect'], fresh.inspect);
  return additions;
}
