import { EXIT, FINDING_CODES, type FindingCode, NOTE_CODES, type NoteCode } from './codes.js';
import type { ChangeSummary, Remark } from './generated/types.js';

export interface Finding extends Remark {
  code: FindingCode;
}

export interface Note extends Remark {
  code: FindingCode | NoteCode;
}

export type Particulars = Partial<Omit<Remark, 'code' | 'message'>>;

export interface Remarks {
  /** None means accepted. */
  readonly findings: readonly Finding[];
  readonly notes: readonly Note[];
}

/** What a command prints with `--json`: the verdict, and the fields of that command. */
export type Report<Fields = unknown> = Remarks & { readonly ok: boolean } & Fields;

/** What a refusal can still say of the change that it stopped. */
export interface RefusedFields {
  target?: string;
  id?: string;
  branch?: string;
  worktree?: string;
  changes?: ChangeSummary[];
}

export function finding(code: FindingCode, message: string, particulars: Particulars = {}): Finding {
  return { code, message, ...particulars, hint: particulars.hint ?? FINDING_CODES[code].hint };
}

export function note(code: Note['code'], message: string, particulars: Particulars = {}): Note {
  const usual = code in NOTE_CODES ? NOTE_CODES[code as NoteCode] : FINDING_CODES[code as FindingCode].hint;
  return { code, message, ...particulars, hint: particulars.hint ?? usual };
}

/** `ok` is always derived here, so no result can be both accepted and at fault. */
export function report<Fields>({ findings = [], notes = [] }: Partial<Remarks>, fields: Fields): Report<Fields> {
  return { ok: findings.length === 0, findings, notes, ...fields };
}

export function exitCodeOf(findings: readonly Finding[]): number {
  return findings.reduce<number>((exit, { code }) => Math.max(exit, FINDING_CODES[code].exit), EXIT.accepted);
}

/** Ends a flow early. Whatever catches it must report its findings. */
export class Refusal extends Error {
  readonly notes: readonly Note[];
  readonly fields: RefusedFields;

  constructor(
    readonly findings: readonly Finding[],
    { notes = [], fields = {}, cause }: { notes?: readonly Note[]; fields?: RefusedFields; cause?: unknown } = {},
  ) {
    super(findings[0]?.message, { cause });
    this.notes = notes;
    this.fields = fields;
  }
}

export function refusal(
  code: FindingCode,
  message: string,
  { cause, ...particulars }: Particulars & ErrorOptions = {},
): Refusal {
  return new Refusal([finding(code, message, particulars)], { cause });
}

export function refuseIfAny({ findings, notes }: Partial<Remarks>, fields?: RefusedFields): void {
  if (findings?.length) throw new Refusal(findings, { notes, fields });
}

/** The findings of a refusal that has only these codes. Any other error travels on. */
export function expectedFindings(error: unknown, codes: readonly FindingCode[]): readonly Finding[] {
  if (error instanceof Refusal && error.findings.every(({ code }) => codes.includes(code))) return error.findings;
  throw error;
}

/** Every error becomes at least one finding: none can end in a pass or a stack trace. */
export function reportOfError(error: unknown): Report<RefusedFields> {
  if (error instanceof Refusal && error.findings.length > 0) return report(error, error.fields);
  const fromSystem = error instanceof Error && 'syscall' in error;
  return report({ findings: [finding(fromSystem ? 'io-failed' : 'internal-error', messageOf(error))] }, {});
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Does `work`, and puts these notes on any refusal that comes out of it. */
export async function withNotes<T>(notes: readonly Note[], work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Refusal) || notes.length === 0) throw error;
    throw new Refusal(error.findings, { notes: [...notes, ...error.notes], fields: error.fields, cause: error });
  }
}
