import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createPatch } from 'diff';
import { expectedFindings, note, type Report, refusal, report } from '../../core/findings.js';
import type { PolicyFile } from '../../core/generated/types.js';
import { decodeText, parseJsonText } from '../../core/input/document.js';
import { parseYaml } from '../../core/input/yaml.js';
import { POLICY_FILES } from '../../core/policy/policy.js';
import { toJson } from '../../core/text.js';
import type { Context } from '../../git/context.js';
import { freshPolicy } from '../../setup/fresh-policy.js';
import { draftPolicy, policyFileIn, validPolicy } from '../../setup/policy-file.js';
import { projectInCheckout } from '../../setup/project.js';
import { WORK_CONTRACT } from '../../setup/starter-policy.js';
import { additionsTo } from '../../setup/upgrade.js';
import { ownIdentity } from '../../signing/identity.js';
import { FileEditor, withJsonValue } from '../../system/file-editor.js';

export type UpgradeResult = Report<{ file: string; diff: string; written: string[] }>;

/** Says what today's `init` would add to the policy in the working tree, and adds it if asked to. */
export async function upgrade(context: Context, { write }: { write?: boolean }): Promise<UpgradeResult> {
  const root = context.repository.root();
  const policy = await draftPolicy(root);
  const file = policyFileIn(root) ?? POLICY_FILES[0];
  const isJson = file.endsWith('.json');
  const saved = decodeText(readFileSync(join(root, file))).value ?? '';
  const written = (isJson ? parseJsonText(saved) : parseYaml(saved)).value as PolicyFile;
  if (write && !isJson) {
    throw refusal('usage', `gate does not edit ${file}, since its comments would be lost`, {
      hint: 'add what `gate init --upgrade` prints by hand. JSON is valid YAML.',
    });
  }

  const project = await projectInCheckout(context.repository);
  const freshWith = (tests: string[]) =>
    freshPolicy(project, context.cwd, { paths: [], tests }, () => ownIdentity(context));
  const fresh = await freshWith([]).catch((error) => {
    expectedFindings(error, ['usage']);
    // A project that gate does not recognise keeps the test command that the team chose.
    return freshWith(Object.values(policy.contracts)[0]?.tests ?? []);
  });
  const before = isJson ? saved : toJson(written);
  const additions = additionsTo(written, policy, fresh.policy, project);
  const after = additions.reduce((text, [path, value]) => withJsonValue(text, path, value), before);
  await validPolicy(POLICY_FILES[0], Buffer.from(after));
  const editor = new FileEditor(root);
  if (write && after !== before) editor.write(join(root, file), after);
  const diff = after === before ? '' : createPatch(file, before, after).replace(/^Index.*\n=+\n/, '');
  const message =
    'with these additions, `gate start` needs no failing test, and may touch any path if a person approves';
  const notes = additions.some(([path]) => path.at(-1) === 'startContract')
    ? [
        note('manual-step', message, {
          hint: `if that is too loose, take out "startContract" and the contract "${WORK_CONTRACT}".`,
        }),
      ]
    : [];
  if (Object.values(written.contracts).every(({ review }) => review === undefined))
    notes.push(
      note('manual-step', 'only a signed approval lets a change through that needs a person', {
        hint: 'for a review on the forge to count too, set "review": "forge", and if you like, "reviewers".',
      }),
    );
  return report({ notes }, { file, diff, written: editor.written });
}
