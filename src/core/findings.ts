import { EXIT, FINDING_CODES, type FindingCode, NOTE_CODES, type NoteCode } from './codes.js';
import type { Remark, Result } from './generated/types.js';

export interface Finding extends Remark {
  code: FindingCode;
}

export interface Note extends Remark {
  code: FindingCode | NoteCode;
}

export type Particulars = Partial<Omit<Remark, 'code' | 'message'>>;

/** A command's result: the JSON of `--json`, with typed codes. */
export interface Report extends Result {
  findings: Finding[];
  notes: Note[];
}

export function finding(code: FindingCode, message: string, particulars: Particulars = {}): Finding {
  return { code, message, ...particulars, hint: particulars.hint ?? FINDING_CODES[code].hint };
}

export function note(code: NoteCode, message: string, particulars: Particulars = {}): Note {
  return { code, message, ...particulars, hint: particulars.hint ?? NOTE_CODES[code] };
}

/** `ok` is always derived here, so no result can be both accepted and at fault. */
export function report(parts: Partial<Omit<Report, 'ok'>> = {}): Report {
  const { findings = [], notes = [] } = parts;
  return Object.assign({ ok: false, findings, notes }, parts, { ok: findings.length === 0 });
}

export function exitCodeOf(findings: Finding[]): number {
  return findings.reduce<number>((exit, { code }) => Math.max(exit, FINDING_CODES[code].exit), EXIT.accepted);
}

/** Ends a flow early. Whatever catches it must report its findings. */
export class Refusal extends Error {
  constructor(
    readonly findings: Finding[],
    readonly notes: Note[] = [],
  ) {
    super(findings[0]?.message);
  }
}

export function refusal(code: FindingCode, message: string, particulars?: Particulars): Refusal {
  return new Refusal([finding(code, message, particulars)]);
}

export function refuseIfAny(findings: Finding[], notes: Note[] = []): void {
  if (findings.length > 0) throw new Refusal(findings, notes);
}

/** The findings of a refusal that has only these codes. Any other error travels on. */
export function expectedFindings(error: unknown, codes: readonly FindingCode[]): Finding[] {
  if (error instanceof Refusal && error.findings.every(({ code }) => codes.includes(code))) return error.findings;
  throw error;
}

/** Every error becomes at least one finding: none can end in a pass or a stack trace. */
export function reportOfError(error: unknown): Report {
  if (error instanceof Refusal && error.findings.length > 0) {
    return report({ findings: error.findings, notes: error.notes });
  }
  const fromSystem = error instanceof Error && 'syscall' in error;
  return report({ findings: [finding(fromSystem ? 'io-failed' : 'internal-error', messageOf(error))] });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Adds notes to a refusal on its way out. */
export function withNotes(error: unknown, notes: Note[]): unknown {
  return error instanceof Refusal ? new Refusal(error.findings, [...notes, ...error.notes]) : error;
}
