import { z } from 'zod';
import type { Report } from '../core/findings.js';
import { refusal } from '../core/findings.js';
import { amend } from '../flows/author/amend.js';
import { attest } from '../flows/author/attest.js';
import { start } from '../flows/author/start.js';
import { inspect } from '../flows/review/inspect.js';
import { list } from '../flows/review/list.js';
import { verify } from '../flows/review/verify.js';
import type { Context } from '../git/context.js';
import { runTool } from '../maintenance/run.js';

export interface McpTool {
  description: string;
  arguments: z.ZodObject;
  isReadOnly?: boolean;
  call(context: Context, input: unknown): Promise<Report>;
}

const text = (description: string) => z.string().optional().describe(description);
const flag = (description: string) => z.boolean().optional().describe(description);
const paths = (description: string) => z.array(z.string()).min(1).describe(description);

const SHARED = {
  cwd: text("The checkout to act in. Default: the server's folder."),
  base: text('The target branch. Default: the usual one.'),
};

function tool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  call: (context: Context, input: z.infer<z.ZodObject<Shape>> & { base?: string }) => Promise<Report>,
): McpTool {
  return { description, arguments: z.strictObject({ ...shape, ...SHARED }), call: call as McpTool['call'] };
}

/** No tool approves, merges or discards: those are for a person. */
export const TOOLS: Record<string, McpTool> = {
  start: tool(
    'Commit a plan that names every file you will change. Call it before your first edit, with switch or here.',
    {
      goal: z.string().describe('What the change does, in 8 to 200 characters.'),
      file: paths('The files that you will write or delete.'),
      switch: flag('Make a new agent branch, and switch this checkout to it.'),
      here: flag('Use the agent branch that this checkout is on. With neither, the change gets a worktree elsewhere.'),
      test: text('The test command, if the contract allows several.'),
      name: text("The change's id."),
      contract: text('The contract, if not the usual one.'),
      message: text("The commit's whole message."),
    },
    async (context, input) => {
      if (input.here && input.switch) throw refusal('usage', 'start takes "here" or "switch", not both');
      return start(context, input.goal, input);
    },
  ),
  amend: tool(
    "Add files to this change's plan, or drop some. Call it before you touch a file that the plan does not name.",
    { file: paths('Files to add.').optional(), drop: paths('Files to take out.').optional() },
    async (context, input) => {
      if (!input.file && !input.drop) throw refusal('usage', 'amend takes "file" or "drop"');
      return amend(context, input);
    },
  ),
  attest: tool(
    'Test this change in a clean checkout, sign it, and commit the receipt. This finishes the work.',
    { commit: flag('First commit what is left in planned files.'), dryRun: flag('Test and report, but sign nothing.') },
    attest,
  ),
  verify: tool(
    'Judge a branch as the check before a merge will.',
    {
      rev: text('A branch or commit. Default: HEAD.'),
      branch: text("The branch's name, when rev is a bare commit."),
      agentsOnly: flag("On a branch that is not an agent's, judge only the changes in it."),
      rerun: flag('Repeat the tests on the merge with the target.'),
      strict: flag('Refuse a branch that is behind the target.'),
    },
    (context, input) => verify(context, input.rev ?? 'HEAD', input),
  ),
  inspect: tool(
    "Show what the working tree or a branch does to the target's tests. It needs no plan, and changes nothing.",
    {
      rev: text('A branch or commit. Default: the working tree.'),
      contract: text('The contract, if not the usual one.'),
      probe: z.number().optional().describe('Seconds to spend on finding the edits that no test notices.'),
    },
    (context, input) => inspect(context, input.rev, input),
  ),
  list: { ...tool('Show the open changes, and what each waits for.', {}, list), isReadOnly: true },
  tool_run: tool(
    'Run a maintenance tool that "tools" in the policy lists, if its dry run and state checks pass.',
    {
      proposal: z
        .record(z.string(), z.unknown())
        .optional()
        .describe('{ tool, arguments, confidence, expected_effect }. expected_effect repeats the tool\'s "effect".'),
      request: text("In place of a proposal: a request in words, for the gate's own model."),
      dryRun: flag('Stop before the real call.'),
    },
    async (context, { proposal, request, ...options }) => {
      if ((proposal === undefined) === (request === undefined))
        throw refusal('usage', 'tool_run takes either "proposal" or "request"');
      return runTool(context, request === undefined ? { proposal } : { request }, options);
    },
  ),
};
