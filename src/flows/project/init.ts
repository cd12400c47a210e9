import { join } from 'node:path';
import { expectedFindings, type Note, note, type Report, report } from '../../core/findings.js';
import type { SignerEntry } from '../../core/generated/types.js';
import { chosenContract, DEFAULT_CONTRACT, POLICY_FILES, type Policy } from '../../core/policy/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { findRevision } from '../../git/read/revision.js';
import { freshPolicy } from '../../setup/fresh-policy.js';
import { type HookManager, installHooks } from '../../setup/hooks/install.js';
import { excludeEvidence, formatLikeProject } from '../../setup/housekeeping.js';
import { draftPolicy, policyFileIn, validPolicy } from '../../setup/policy-file.js';
import { type Project, projectInCheckout } from '../../setup/project.js';
import { nearestProjectFolder } from '../../setup/projects.js';
import { noteOnUnreadResults } from '../../setup/runners.js';
import { policyText } from '../../setup/starter-policy.js';
import { ownIdentity, ownSigner } from '../../signing/identity.js';
import { FileEditor } from '../../system/file-editor.js';
import { passingChecks, trial } from '../../testing/trial.js';

export interface InitOptions {
  paths?: string[];
  test?: string[];
  hooks?: HookManager;
  trial?: boolean;
}

export type InitResult = Report<{ file: string; signer: SignerEntry; written: string[]; target?: string }>;

/** Safe to repeat, and never commits. */
export async function init(context: Context, options: InitOptions): Promise<InitResult> {
  const { repository } = context;
  const root = repository.root();
  const project = await projectInCheckout(repository);
  const editor = new FileEditor(root);
  const target = await loadTarget(repository).catch(
    (error: unknown) => void expectedFindings(error, ['policy-missing', 'policy-invalid']),
  );
  const existing = policyFileIn(root);
  const file = existing ?? POLICY_FILES[0];
  const isNew = !existing && !target;

  const fresh = isNew ? await writePolicy(context, project, options, editor) : undefined;
  const signer = ownSigner(context.request);
  const policy = existing || !target ? await draftPolicy(root) : target.policy;
  const folder = nearestProjectFolder(project, context.cwd);
  const notes: Note[] = [
    ...excludeEvidence(project, editor),
    ...(await installHooks(repository, editor, options.hooks, folder)),
  ];
  if (!isNew && (options.paths || options.test)) {
    notes.push(
      note('manual-step', 'the policy was left as it is, so --paths and --test had no effect', {
        hint: `edit ${file}.`,
      }),
    );
  }
  if (!policy.signers.some(({ key }) => key === signer.key)) {
    notes.push(
      note('manual-step', 'your key is not among the signers', {
        hint: `add this to "signers" in ${file}: ${JSON.stringify(signer)}`,
      }),
    );
  }
  if (!isNew && folder !== '' && !Object.values(policy.contracts).some(({ cwd }) => cwd === folder)) {
    notes.push(
      note('manual-step', `no contract runs its tests in ${folder}`, {
        hint: 'to add one, run `gate init --upgrade --write` here.',
      }),
    );
  }
  if (fresh && !chosenContract(policy, DEFAULT_CONTRACT).results)
    notes.push(noteOnUnreadResults(DEFAULT_CONTRACT, undefined));
  if (fresh && !fresh.policy.approvers) {
    const hint = `add people to ${file}: "approvers": [{ "name": "NAME", "key": "the line in ~/.ssh/id_ed25519.pub" }]`;
    notes.push(
      note('manual-step', 'no SSH key was found, so nobody can approve a change that needs a person', { hint }),
    );
  }
  if (fresh && options.trial !== false) notes.push(...(await tryTests(context, policy, fresh, editor)));
  if (fresh) notes.push(...(await formatLikeProject(context.request, project, file)));
  return report({ notes }, { file, signer, written: editor.written, target: target?.name });
}

async function writePolicy(context: Context, project: Project, options: InitOptions, editor: FileEditor) {
  const wishes = { paths: options.paths ?? [], tests: options.test ?? [] };
  const { projects, policy, untried } = await freshPolicy(project, context.cwd, wishes, () => ownIdentity(context));
  const [file] = POLICY_FILES;
  await validPolicy(file, Buffer.from(policyText(policy)));
  editor.write(join(project.root, file), policyText(policy));

  const { listener } = context.request;
  const { default: usual, refactor: _refactor, work: _work, ...others } = policy.contracts;
  const { tests = [], paths = [], results, cwd } = usual ?? {};
  const { preset } = projects[0];
  if (preset) listener.progress(`Recognised a ${preset.name} project${cwd ? ` in ${cwd}` : ''}`);
  listener.progress(`Test command: ${tests.join(', ')}`);
  if (results) listener.progress(`Gate reads each test's result, with "results": ${JSON.stringify(results)}`);
  listener.progress(`Agents may change files that match: ${paths.filter((glob) => !glob.startsWith('!')).join(' ')}`);
  for (const { name } of policy.approvers ?? []) listener.progress(`Approver: ${name}, by your SSH key`);
  for (const [name, other] of Object.entries(others)) {
    listener.progress(
      `Also: \`${other.tests}\` in ${other.cwd ?? 'the root'}. Try it with \`gate doctor --test --draft --contract ${name}\``,
    );
  }
  return { policy, untried };
}

async function tryTests(
  context: Context,
  policy: Policy,
  fresh: Awaited<ReturnType<typeof writePolicy>>,
  editor: FileEditor,
): Promise<Note[]> {
  const head = await findRevision(context.repository, 'HEAD');
  if (!head)
    return [
      note('manual-step', 'the test was not tried, because nothing is committed yet', {
        hint: 'after the first commit, run `gate doctor --test`.',
      }),
    ];
  const contract = chosenContract(policy, DEFAULT_CONTRACT);
  const { findings, notes, summary } = await trial(context.repository, contract, contract.tests, head);
  const contracts = { ...fresh.policy.contracts };
  for (const [name, { checks: candidates }] of Object.entries(fresh.untried)) {
    const checks = candidates
      ? await passingChecks(context.repository, chosenContract(policy, name), candidates, head)
      : [];
    if (checks.length === 0) continue;
    contracts[name] = { ...fresh.untried[name], checks };
    context.request.listener.progress(`These pass today, so every change must pass them too: ${checks.join(', ')}`);
  }
  editor.write(join(context.repository.root(), POLICY_FILES[0]), policyText({ ...fresh.policy, contracts }));
  if (summary) context.request.listener.progress(`Read ${summary}`);
  if (findings.length === 0) context.request.listener.progress('The test passes and leaves nothing behind');
  return [...notes, ...findings];
}
