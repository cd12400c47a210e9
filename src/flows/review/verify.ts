import type { Context } from '../../steps/context.js';
import { type VerifyOptions, type VerifyResult, verifyRevision } from '../../steps/judging/verify-branch.js';

/** `gate verify` */
export function verify(context: Context, rev: string, options: VerifyOptions): Promise<VerifyResult> {
  return verifyRevision(context, rev, options);
}
