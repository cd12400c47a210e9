import { createReadStream } from 'node:fs';
import { addAbortSignal, type Readable } from 'node:stream';
import { messageOf, refusal } from '../core/findings.js';
import { tooLarge } from '../core/limits.js';
import type { RequestScope } from './request.js';

/** Stops at the limit, before the whole input is read. */
export async function readAtMost(
  { signal }: RequestScope,
  stream: Readable,
  limitBytes: number,
  name: string,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of addAbortSignal(signal, stream)) {
    size += chunk.length;
    if (size > limitBytes) throw tooLarge(name, limitBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A file that the user named, or standard input for `-`. */
export async function readInput(request: RequestScope, file: string, limitBytes: number): Promise<Buffer> {
  if (file === '-') return readAtMost(request, process.stdin, limitBytes, 'the input');
  return readAtMost(request, createReadStream(file), limitBytes, file).catch((error: unknown) => {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw refusal('usage', `cannot read ${file}: ${messageOf(error)}`, {
      hint: 'name a readable file, or - for standard input.',
      cause: error,
    });
  });
}
