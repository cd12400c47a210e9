// The library. Each function gives the object that the command prints with --json, and never prints, exits or throws.

import type { Report } from './core/findings.js';
import type { Result } from './core/generated/types.js';
import { type Parsed, parseJson } from './core/input/document.js';
import { LIMITS, tooLarge } from './core/limits.js';
import { check } from './flows/author/check.js';
import { inspect } from './flows/review/inspect.js';
import { show } from './flows/review/show.js';
import { verify } from './flows/review/verify.js';
import { type Context, serveCall } from './git/context.js';
import { RequestScope, SILENT } from './system/request.js';

export type { ChangeSummary, Plan, PolicyFile, Receipt, Remark, Result } from './core/generated/types.js';

export interface Options {
  /** Any folder of the repository. Default: the current one. */
  cwd?: string;
  /** The target, as `--base` names it. */
  base?: string;
  /** Cancels this call alone. Its result is then `interrupted`. */
  signal?: AbortSignal;
}

export interface ValidateOptions extends Options {
  contract?: string;
  only?: string[];
}

export interface VerifyOptions extends Options {
  branch?: string;
  agentsOnly?: boolean;
  rerun?: boolean;
  strict?: boolean;
  approved?: string;
}

export interface InspectOptions extends Options {
  contract?: string;
  test?: string;
  /** In seconds. */
  probe?: number;
  approved?: string;
}

/** `gate inspect`. Without a revision, it takes the working tree. */
export function inspectBranch(rev?: string, options: InspectOptions = {}): Promise<Result> {
  return resultOf(options, (context) => inspect(context, rev, options));
}

/** `gate check`. The plan is a value, or its JSON as text or bytes. */
export function validatePlan(plan: unknown, options: ValidateOptions = {}): Promise<Result> {
  return resultOf(options, (context) => check(context, documentOf(plan), options));
}

/** `gate verify` */
export function verifyBranch(rev = 'HEAD', options: VerifyOptions = {}): Promise<Result> {
  return resultOf(options, (context) => verify(context, rev, options));
}

/** `gate show` */
export function readReceipt(rev = 'HEAD', options: Options = {}): Promise<Result> {
  return resultOf(options, (context) => show(context, rev, options));
}

function documentOf(plan: unknown): Parsed {
  const bytes =
    plan instanceof Uint8Array ? plan : Buffer.from(typeof plan === 'string' ? plan : (JSON.stringify(plan) ?? ''));
  if (bytes.length > LIMITS.planBytes) throw tooLarge('the plan', LIMITS.planBytes);
  return parseJson(bytes);
}

async function resultOf(
  { cwd = process.cwd(), signal }: Options,
  flow: (context: Context) => Promise<Report>,
): Promise<Result> {
  const result = await serveCall(new RequestScope(SILENT), { cwd, signal, caller: 'the caller' }, flow);
  // As JSON has it, without the keys that are undefined.
  return JSON.parse(JSON.stringify(result));
}
