import { statSync } from 'node:fs';
import { contractNameIn, type PlanOptions } from '../../changes/plans/validate.js';
import { signerFor } from '../../changes/sign/receipt.js';
import {
  type Finding,
  type Note,
  note,
  type Report,
  refusal,
  refuseIfAny,
  report,
  reportOfError,
} from '../../core/findings.js';
import { MIB } from '../../core/limits.js';
import { chosenContract, findContract } from '../../core/policy/policy.js';
import { counted, listed, quote, shellWord } from '../../core/text.js';
import { type Target, teamSchemaOf } from '../../facts/target/policy.js';
import { notesOnRenamedTarget } from '../../facts/target/renamed.js';
import { loadTarget } from '../../facts/target/target.js';
import { isAgentCheckout } from '../../git/agent-checkout.js';
import type { Context } from '../../git/context.js';
import { git } from '../../git/process.js';
import { resolveRevision } from '../../git/read/revision.js';
import { listWorktrees, requireLinked } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { requireIdentity } from '../../git/write/commits.js';
import { isModelSet, modelSettings, shownUrl } from '../../model/settings.js';
import { Overlays } from '../../runner/checkout/overlays.js';
import { chooseSandbox } from '../../runner/sandbox/choose.js';
import { hookFindings } from '../../setup/hooks/check.js';
import { draftPolicy } from '../../setup/policy-file.js';
import { projectInCheckout } from '../../setup/project.js';
import { projectAt } from '../../setup/projects.js';
import { noteOnUnreadResults, resultsFor } from '../../setup/runners.js';
import { keyFile, loadSigner } from '../../signing/keys.js';
import { requireListed } from '../../signing/signer.js';
import { cacheFolder } from '../../system/cache.js';
import { bytesBelow, cacheLimitBytes } from '../../system/cached-folders.js';
import { canCloneFiles } from '../../system/copy.js';
import type { RequestScope } from '../../system/request.js';
import { trial } from '../../testing/trial.js';

interface DoctorOptions extends PlanOptions {
  test?: boolean;
  draft?: boolean;
}

export type DoctorResult = Report<{ passed: string[] }>;

/** Each check says what works, or gives notes, or throws what is wrong. None stops the others. */
export async function doctor(context: Context, options: DoctorOptions): Promise<DoctorResult> {
  const { request, repository } = context;
  const passed: string[] = [];
  const findings: Finding[] = [];
  const notes: Note[] = [];
  const check = async (examine: () => Promise<string | Note[]> | string | Note[]) => {
    try {
      const outcome = await examine();
      if (typeof outcome === 'string') passed.push(outcome);
      else notes.push(...outcome);
    } catch (error) {
      request.listener.failed(error);
      findings.push(...reportOfError(error).findings);
    }
  };

  let target: Target | undefined;
  await check(() => gitVersion(context));
  await check(async () => {
    target = await targetToTry(repository, options);
    for (const contract of Object.values(target.policy.contracts)) await teamSchemaOf(repository, target, contract);
    return `policy on ${target.name}, with the contracts ${listed(Object.keys(target.policy.contracts))}`;
  });
  await check(async () => (target && !options.draft ? notesOnRenamedTarget(repository, target, options.base) : []));
  await check(() => keyAndSigner(target, contractNameIn(options)));
  // To try the hooks of an agent's checkout would run what the agent wrote.
  const worktrees = (await listWorktrees(repository)).filter(({ present, path }) => present && !isAgentCheckout(path));
  for (const { path } of worktrees) {
    await check(async () => {
      requireLinked(path);
      refuseIfAny({ findings: await hookFindings(request, path) });
      return `hooks in ${path}`;
    });
  }
  await check(() => sandbox(request, target));
  await check(() => checkouts(request, target));
  await check(cache);
  await check(model);
  await check(async () => (target && repository.paths.root ? unreadResults(repository, target) : []));
  if (options.test) await check(() => tests(context, options, passed));
  return report({ findings, notes }, { passed });
}

/** A draft makes a target for these checks alone, which judge no change. */
async function targetToTry(repository: Repository, options: DoctorOptions): Promise<Target> {
  if (!options.draft) return loadTarget(repository, options);
  const policy = await draftPolicy(repository.root());
  const { commit } = await resolveRevision(repository, options.base ?? 'HEAD');
  return { name: 'the working tree', commit, tree: (await repository.objects.commit(commit)).tree, policy };
}

async function gitVersion({ repository }: Context): Promise<string> {
  const version = await git(repository, ['version']);
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major < 2 || (major === 2 && minor < 39))
    throw refusal('git-failed', `${version} is too old`, { hint: 'install git 2.39 or later.' });
  await requireIdentity(repository);
  return version;
}

function keyAndSigner(target: Target | undefined, contractName: string): string | Note[] {
  const signer = loadSigner();
  const name = target && requireListed(signer, target.policy.signers, `on ${target.name}`);
  if (target && findContract(target.policy, contractName)) signerFor(target, contractName);
  if (!process.env.GATE_KEY && statSync(keyFile()).mode & 0o077) {
    return [
      note('manual-step', 'other users can read the signing key', {
        hint: `run \`chmod 600 ${shellWord(keyFile())}\`.`,
      }),
    ];
  }
  return `key in ${process.env.GATE_KEY ? 'GATE_KEY' : keyFile()}${name ? `, listed as ${name}` : ''}`;
}

async function sandbox(request: RequestScope, target: Target | undefined): Promise<string | Note[]> {
  const modes = Object.values(target?.policy.contracts ?? {}).map((contract) => contract.sandbox);
  if (modes.length > 0 && modes.every((mode) => mode === 'off')) return 'sandbox: off, as the policy says';
  const choice = await chooseSandbox(request, modes.includes('required') ? 'required' : 'auto');
  return choice.sandbox ? `sandbox: ${choice.sandbox.name}` : choice.notes;
}

async function checkouts(request: RequestScope, target: Target | undefined): Promise<string> {
  const isOff = Object.values(target?.policy.contracts ?? {}).every((contract) => contract.sandbox === 'off');
  const { sandbox: available } = await chooseSandbox(request, target && isOff ? 'off' : 'auto');
  return request.temp.withFolder(async (folder) => {
    if (available && (await Overlays.open(request, available, folder, [])))
      return 'checkouts: layers, so nothing is copied';
    return `checkouts: ${canCloneFiles(folder) ? 'cloned files' : 'copies'} (layers need the sandbox, with bubblewrap 0.10 or later)`;
  });
}

function cache(): string {
  const [used, limit] = [bytesBelow(cacheFolder()), cacheLimitBytes()].map((bytes) => Math.ceil(bytes / MIB));
  return `cache in ${cacheFolder()}: ${used} of ${limit} MB; \`gate clean\` empties it`;
}

function model(): string | Note[] {
  if (!isModelSet())
    return [note('model-unset', 'no model is set, which `gate start` and `gate run --plan` do without')];
  const settings = modelSettings();
  return `model settings: ${'argv' in settings ? settings.argv[0] : `${settings.model} at ${shownUrl(settings.url)}`} (not called)`;
}

async function unreadResults(repository: Repository, { policy }: Target): Promise<Note[]> {
  const project = await projectInCheckout(repository);
  return Object.entries(policy.contracts).flatMap(([name, { results, cwd = '', tests: commands }]) => {
    const several = note(
      'manual-step',
      `the contract ${quote(name)} lists several "tests", and a plan picks only one`,
      {
        hint: 'if all of them must pass, start them from one script, or move the others to "checks".',
      },
    );
    return [
      ...(results ? [] : [noteOnUnreadResults(name, resultsFor(projectAt(project, cwd), commands))]),
      ...(commands.length > 1 ? [several] : []),
    ];
  });
}

/** How many tests were read is worth knowing even when some fail, so it goes to `passed` first. */
async function tests(context: Context, options: DoctorOptions, passed: string[]): Promise<string> {
  const target = await targetToTry(context.repository, options);
  const contract = chosenContract(target.policy, contractNameIn(options));
  const tried = await trial(context.repository, contract, contract.tests, target);
  if (tried.summary) passed.push(`results: read ${tried.summary}`);
  refuseIfAny(tried);
  return `${counted(contract.tests.length, 'test command')}, run as the gate will`;
}
