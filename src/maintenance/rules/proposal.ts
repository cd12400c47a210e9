import { type Finding, finding } from '../../core/findings.js';
import { validate } from '../../core/generated/proposal.js';
import type { Proposal, Slot } from '../../core/generated/types.js';
import { dig, type Parsed } from '../../core/input/document.js';
import { validated } from '../../core/input/validation.js';
import { checkPath, type KindAt } from '../../core/plan/paths.js';
import type { Argv } from '../../core/policy/command.js';
import { matchingNames } from '../../core/policy/globs.js';
import type { Policy, Tool } from '../../core/policy/policy.js';
import { counted, listed, quote } from '../../core/text.js';

export interface ToolCall {
  proposal: Proposal;
  tool: Tool;
  argv: Argv;
}

const invalid = (message: string, detail?: string) => finding('proposal-invalid', message, { detail });

/** Step 1: shape, allowlist and effect. An unlisted tool is hostile whatever else is wrong. */
export function listedCall(document: Parsed, { tools }: Policy): { call?: ToolCall; findings: Finding[] } {
  const name = dig(document.value, 'tool');
  const tool = typeof name === 'string' && Object.hasOwn(tools, name) ? tools[name] : undefined;
  const findings: Finding[] = [];
  if (typeof name === 'string' && !tool) {
    const detail = `The policy lists: ${listed(Object.keys(tools)) || 'no tools'}`;
    findings.push(finding('tool-forbidden', `the tool ${quote(name)} is not on the allowlist`, { detail }));
  }
  const shaped = validated(document, validate);
  if (shaped.problem !== undefined) return { findings: [...findings, invalid(`the proposal ${shaped.problem}`)] };
  if (!tool) return { findings };
  const proposal = shaped.value;
  if (proposal.expected_effect !== tool.effect) {
    return {
      findings: [
        invalid(`the proposal expects ${quote(proposal.expected_effect)}`, `The tool's effect is: ${tool.effect}`),
      ],
    };
  }
  return { call: { proposal, tool, argv: [tool.program, ...proposal.arguments] }, findings };
}

/** Step 2: the arguments, slot by slot. */
export function argumentFindings({ proposal, tool }: ToolCall, policy: Policy, kindAt: KindAt): Finding[] {
  const [values, slots] = [proposal.arguments, tool.arguments];
  const last = slots.at(-1);
  const rest = typeof last === 'object' && last.paths !== undefined ? last : undefined;
  if (rest ? values.length < slots.length : values.length !== slots.length) {
    const wanted = `${counted(slots.length, 'argument')}${rest ? ' or more' : ''}`;
    return [
      invalid(`${proposal.tool} takes ${wanted}, not ${values.length}`, `Its arguments are: ${JSON.stringify(slots)}`),
    ];
  }
  return values.flatMap(
    (value, index) => slotFinding(value, slots[index] ?? rest ?? '', index + 1, policy, kindAt) ?? [],
  );
}

function slotFinding(value: string, slot: Slot, position: number, policy: Policy, kindAt: KindAt): Finding | undefined {
  const which = `argument ${position} is ${quote(value)}`;
  if (typeof slot === 'string') return value === slot ? undefined : invalid(`${which}; wanted ${quote(slot)}`);
  if (value.startsWith('-')) return invalid(`${which}, which the tool would take for an option`);
  const glob = slot.path ?? slot.paths ?? '';
  const fault = checkPath(value, {
    policy,
    allows: matchingNames([glob]),
    allowance: `the tool's slot ${glob}`,
    kindAt,
  });
  if (fault) return fault.code === 'plan-invalid' ? invalid(`${which}: ${fault.message}`) : fault;
  // Compilers and clang-format read more options from a file named so.
  return value.startsWith('@') ? invalid(`${which}, which the tool could take for a file of options`) : undefined;
}
