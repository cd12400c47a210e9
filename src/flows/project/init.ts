import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectedFindings, type Note, note, type Report, refusal, report } from '../../core/findings.js';
import type { Approver, SignerEntry } from '../../core/generated/types.js';
import { chosenContract, DEFAULT_CONTRACT, POLICY_FILES, type Policy, parsePolicy } from '../../core/policy/policy.js';
import { toJson } from '../../core/text.js';
import { loadTarget } from '../../facts/target/target.js';
import { findRevision } from '../../git/read/revision.js';
import { checkoutFiles } from '../../git/read/tracked-files.js';
import type { Repository } from '../../git/repository.js';
import { starterTools } from '../../maintenance/starter-tools.js';
import { type HookManager, installHooks } from '../../setup/hooks/install.js';
import { keepEvidenceAside } from '../../setup/housekeeping.js';
import { type Project, recognise } from '../../setup/presets.js';
import { pathsGlobFor, starterContracts, starterPolicy } from '../../setup/starter-policy.js';
import { loadSigner, makeKeyIfMissing } from '../../signing/keys.js';
import type { Signer } from '../../signing/signer.js';
import { sshKeysOnDisk } from '../../signing/ssh.js';
import type { Context } from '../../steps/context.js';
import { trial } from '../../steps/testing/trial.js';
import { FileEditor } from '../../system/file-editor.js';

/** The probe runs the suite once for each edit, so it is worth having only where that is quick. */
const QUICK_SUITE_MS = 5000;
const PROBE_SECONDS = 20;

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
  const project = { root, files: await checkoutFiles(repository) };
  const editor = new FileEditor(root);
  const target = await loadTarget(repository).catch(
    (error: unknown) => void expectedFindings(error, ['policy-missing', 'policy-invalid']),
  );
  const existing = POLICY_FILES.find((name) => existsSync(join(root, name)));
  const file = existing ?? POLICY_FILES[0];
  const isNew = !existing && !target;

  if (isNew) await writePolicy(context, project, options, editor);
  else ownSigner(context);
  const policy = existing || !target ? await policyIn(file, readFileSync(join(root, file))) : target.policy;
  const signer = loadSigner().entry;
  const notes: Note[] = [
    ...keepEvidenceAside(project, editor),
    ...(await installHooks(repository, editor, options.hooks)),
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
  if (isNew && options.trial !== false) notes.push(...(await tryTests(context, policy, editor)));
  return report({ notes }, { file, signer, written: editor.written, target: target?.name });
}

function ownSigner({ request }: Context): Signer {
  const made = makeKeyIfMissing();
  if (made) request.listener.progress(`Made a signing key: ${made}`);
  return loadSigner();
}

async function writePolicy(
  context: Context,
  project: Project,
  options: InitOptions,
  editor: FileEditor,
): Promise<void> {
  const preset = recognise(project);
  const globs = (options.paths ?? []).map((given) => pathsGlobFor(project, given));
  const contracts = starterContracts(project, preset, { paths: globs, tests: options.test ?? [] });
  const [file] = POLICY_FILES;
  const text = toJson(
    starterPolicy(
      project,
      contracts,
      ownSigner(context).entry,
      starterTools(project.files),
      await ownApprovers(context.repository),
    ),
  );
  await policyIn(file, Buffer.from(text));
  editor.write(join(project.root, file), text);
  const { tests = [], paths = [], results } = contracts.default ?? {};
  if (preset) context.request.listener.progress(`Recognised a ${preset.name} project`);
  context.request.listener.progress(
    `Test command: ${tests.join(', ')}${results ? `, with each test's result read from ${results}` : ''}`,
  );
  context.request.listener.progress(`Agents may change: ${paths.filter((glob) => !glob.startsWith('!')).join(' ')}`);
}

async function ownApprovers(repository: Repository): Promise<Approver[]> {
  const [own] = sshKeysOnDisk(await repository.setting('user.signingkey'));
  return own ? [{ name: (await repository.setting('user.name')) || loadSigner().entry.name, key: own.publicKey }] : [];
}

async function policyIn(file: string, bytes: Buffer): Promise<Policy> {
  const parsed = await parsePolicy(file, bytes);
  if (parsed.problem === undefined) return parsed.value;
  throw refusal('policy-invalid', `${file} ${parsed.problem}`, { hint: 'correct that, then run `gate init` again.' });
}

async function tryTests(context: Context, policy: Policy, editor: FileEditor): Promise<Note[]> {
  const head = await findRevision(context.repository, 'HEAD');
  if (!head)
    return [
      note('manual-step', 'the test was not tried, because nothing is committed yet', {
        hint: 'after the first commit, run `gate doctor --test`.',
      }),
    ];
  const { findings, notes, summary, durationMs } = await trial(
    context,
    chosenContract(policy, DEFAULT_CONTRACT),
    head.commit,
  );
  if (summary && findings.length === 0 && durationMs <= QUICK_SUITE_MS) {
    editor.editJson(
      join(context.repository.root(), POLICY_FILES[0]),
      ['contracts', DEFAULT_CONTRACT, 'probeSeconds'],
      PROBE_SECONDS,
    );
  }
  if (summary) context.request.listener.progress(`Read ${summary}`);
  if (findings.length === 0) context.request.listener.progress('The test passes and leaves nothing behind');
  return [...notes, ...findings];
}
