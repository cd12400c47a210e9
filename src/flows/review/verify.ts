import { type VerifyOptions, type VerifyResult, verifyRevision } from '../../changes/verify/revision.js';
import type { Context } from '../../git/context.js';

/** `gate verify` */
export function verify(context: Context, rev: string, options: VerifyOptions): Promise<VerifyResult> {
  return verifyRevision(context, rev, options);
}
