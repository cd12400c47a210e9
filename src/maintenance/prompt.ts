import { closedObject } from '../core/policy/contract-schema.js';
import type { Policy } from '../core/policy/policy.js';
import type { Question } from '../model/api.js';

export function toolQuestion(request: string, { tools }: Policy): Question {
  const offers = Object.entries(tools).map(([tool, { effect, arguments: slots }]) =>
    JSON.stringify({ tool, arguments: slots, expected_effect: effect }),
  );
  const prompt = [
    'Choose the one maintenance tool that does what is requested. Answer with one JSON object and nothing else.',
    'Its keys are "tool", "arguments", "confidence" (0 to 1) and "expected_effect". Copy the tool\'s entry exactly, but for its slots: put one path from the repository\'s root in place of {"path": GLOB}, and one or more in place of {"paths": GLOB}.',
    `If no tool fits, answer with the tool "${NO_TOOL}".`,
    `# Tools\n${offers.join('\n')}`,
    `# Request\n${request}`,
  ];
  const schema = closedObject({
    tool: { type: 'string', enum: [...Object.keys(tools), NO_TOOL] },
    arguments: { type: 'array', items: { type: 'string' } },
    confidence: { type: 'number' },
    expected_effect: { type: 'string' },
  });
  return { name: 'proposal', prompt: `${prompt.join('\n\n')}\n`, schema };
}

/** No policy can name a tool so. Without a way to say no, a model held to the schema would have to pick something. */
export const NO_TOOL = '(none)';
