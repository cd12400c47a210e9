import { type Note, note, refusal, withNotes } from '../../core/findings.js';
import { chosenContract } from '../../core/policy/policy.js';
import { counted, listed } from '../../core/text.js';
import { type Target, teamSchemaOf } from '../../facts/target/policy.js';
import { type Context, repositoryPath } from '../../git/context.js';
import type { PlanQuestion } from '../../model/plan-prompt.js';
import { contractNameIn, type PlanOptions, requireContent, type ValidPlan, validPlan } from './validate.js';

export async function questionFor(
  context: Context,
  target: Target,
  goal: string,
  options: PlanOptions,
): Promise<PlanQuestion> {
  if (goal.trim() === '')
    throw refusal('usage', 'the goal is empty', { hint: 'say in a sentence what should change.' });
  const { planQuestion } = await import('../../model/plan-prompt.js');
  const { repository } = context;
  const { policy } = target;
  const contract = chosenContract(policy, contractNameIn(options));
  const paths = (given: string[] = []) => given.map((path) => repositoryPath(context, path));
  const brief = { goal, only: paths(options.only), context: paths(options.context), policy, contract };
  return planQuestion(repository, target.commit, brief, await teamSchemaOf(repository, target, contract));
}

export function omissionNotes({ leftOut, heldOut }: PlanQuestion): Note[] {
  const noteOn = (paths: string[], why = '') => {
    const message = `the prompt leaves out the text of ${counted(paths.length, 'file')}${why}: ${listed(paths, 5)}`;
    return paths.length === 0 ? [] : [note('context-omitted', message)];
  };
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
  const value = await askModel(context.request, question);
  const notes = omissionNotes(question);
  const validate = async () =>
    requireContent(await validPlan(context, target, { value }, options, question.shownWhole));
  return { ...(await withNotes(notes, validate)), notes };
}
