import { type Finding, finding, type Note, note, Refusal, refusal, withNotes } from '../../core/findings.js';
import type { Plan } from '../../core/generated/types.js';
import { dig, isRecord, type Parsed, parseJson } from '../../core/input/document.js';
import { LIMITS, tooLarge } from '../../core/limits.js';
import { checkPlan, isOpenPlan, looseEntries, type Write } from '../../core/plan/plan.js';
import { type Contract, chosenContract, DEFAULT_CONTRACT } from '../../core/policy/policy.js';
import { counted, listed, toJson } from '../../core/text.js';
import { planRulesFor } from '../../facts/plan-rules.js';
import { type Target, teamSchemaOf } from '../../facts/target/policy.js';
import type { PlanQuestion } from '../../model/plan-prompt.js';
import { readInput } from '../../system/input.js';
import { type Context, repositoryPath } from '../context.js';

export interface PlanOptions {
  base?: string;
  contract?: string;
  only?: string[];
  context?: string[];
}

export interface ValidPlan {
  plan: Plan;
  /** As the gate stores it. */
  stored: Buffer;
  writes: Write[];
  contractName: string;
  contract: Contract;
  notes: Note[];
}

export const contractNameIn = (options: PlanOptions) => options.contract ?? DEFAULT_CONTRACT;

export async function readPlanFile(file: string): Promise<Parsed> {
  const document = parseJson(await readInput(file, LIMITS.planBytes));
  return document.problem === undefined || file === '-' ? document : { problem: `in ${file} ${document.problem}` };
}

/** Validates a plan against the target, or throws. `more` are findings that the caller has made. */
export async function validPlan(
  context: Context,
  target: Target,
  document: Parsed,
  options: PlanOptions,
  more: (writes: Write[]) => Finding[] = () => [],
): Promise<ValidPlan> {
  const contractName = contractNameIn(options);
  const rules = await planRulesFor(context.repository, target, contractName, document.value);
  const { findings, plan, writes } = checkPlan(document, rules);
  const only = (options.only ?? []).map((path) => repositoryPath(context, path));
  findings.push(
    ...unrequestedPaths(document.value, only),
    ...chosenOwnContract(document.value, contractName),
    ...more(writes),
  );
  if (!plan || findings.length > 0) throw new Refusal(findings);
  const stored = Buffer.from(toJson(contractName === DEFAULT_CONTRACT ? plan : { ...plan, contract: contractName }));
  if (stored.length > LIMITS.planBytes) throw tooLarge('the plan', LIMITS.planBytes);
  return { plan, stored, writes, contractName, contract: rules.contract, notes: [] };
}

function unrequestedPaths(document: unknown, only: string[]): Finding[] {
  const unrequested = only.length > 0 ? looseEntries(document).filter(({ path }) => !only.includes(path)) : [];
  return unrequested.slice(0, LIMITS.planFiles).map(({ path }) =>
    finding('path-unrequested', 'the plan names a path that nobody asked for', {
      path,
      detail: `--only allows: ${listed(only)}`,
    }),
  );
}

/** A stored plan can be run again under its contract, but a plan never picks one. */
function chosenOwnContract(document: unknown, contractName: string): Finding[] {
  const named = dig(document, 'contract');
  if (named === undefined || (named === contractName && contractName !== DEFAULT_CONTRACT)) return [];
  return [
    finding('plan-invalid', 'the plan has the key "contract", which only the gate may add', {
      hint: 'remove the key, and choose the contract with --contract.',
    }),
  ];
}

export async function questionFor(
  context: Context,
  target: Target,
  goal: string,
  options: PlanOptions,
): Promise<PlanQuestion> {
  if (goal.trim() === '')
    throw refusal('usage', 'the goal is empty', { hint: 'say in a sentence what should change.' });
  const { planQuestion } = await import('../../model/plan-prompt.js');
  const { policy } = target;
  const contract = chosenContract(policy, contractNameIn(options));
  const paths = (given: string[] = []) => given.map((path) => repositoryPath(context, path));
  const brief = { goal, only: paths(options.only), context: paths(options.context), policy, contract };
  return planQuestion(
    context.repository,
    target.commit,
    brief,
    await teamSchemaOf(context.repository, target, contract),
  );
}

export function omissionNotes({ leftOut, heldOut }: PlanQuestion): Note[] {
  const noteOn = (paths: string[], why = '') =>
    paths.length === 0
      ? []
      : [
          note(
            'context-omitted',
            `the prompt leaves out the text of ${counted(paths.length, 'file')}${why}: ${listed(paths, 5)}`,
          ),
        ];
  return [...noteOn(leftOut), ...noteOn(heldOut, ', held out for a check')];
}

export async function planFromModel(
  context: Context,
  target: Target,
  goal: string,
  options: PlanOptions,
): Promise<ValidPlan> {
  const question = await questionFor(context, target, goal, options);
  const { askModel } = await import('../../model/ask.js');
  const value = await askModel(question, context.progress);
  const entries = isRecord(value) && Array.isArray(value.files) ? value.files : [];
  const givenWhole = new Set(
    entries.flatMap((entry) => (dig(entry, 'content') === undefined ? [] : dig(entry, 'path'))),
  );
  const faultsOfAModel = (writes: Write[]) => [
    ...(dig(value, 'contract') === contractNameIn(options) && options.contract
      ? chosenOwnContract(value, DEFAULT_CONTRACT)
      : []),
    ...writes
      .filter(({ path, before }) => before !== null && givenWhole.has(path) && !question.shownWhole.has(path))
      .map(({ path }) =>
        finding('plan-invalid', 'the plan overwrites a file that the model has not seen whole', {
          path,
          hint: 'name the file with --context, or allow "replace" in the contract\'s "edits".',
        }),
      ),
  ];
  const notes = omissionNotes(question);
  try {
    return { ...requireContent(await validPlan(context, target, { value }, options, faultsOfAModel)), notes };
  } catch (error) {
    throw withNotes(error, notes);
  }
}

export function requireContent(valid: ValidPlan): ValidPlan {
  if (!isOpenPlan(valid.plan)) return valid;
  throw refusal('plan-invalid', 'the plan is open, so there is nothing to write', {
    hint: 'use `gate start` for an agent that edits files itself.',
  });
}
