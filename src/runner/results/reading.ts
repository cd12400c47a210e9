import { stripVTControlCharacters } from 'node:util';
import { refusal } from '../../core/findings.js';
import { LIMITS } from '../../core/limits.js';
import { sha256 } from '../../core/objects/ids.js';
import { isFailure, type TestOutcome } from '../../core/runs/results.js';
import type { RunOutcome } from '../../core/runs/run.js';
import { counted, shorten } from '../../core/text.js';
import type { ReportedExit, ReportedTest, ResultSink } from './runner.js';

const MAX_NAME_LENGTH = 300;
const MESSAGE_LINES = 8;

export const TOO_LARGE_HINT = 'give each part of the suite a contract of its own.';

/** What has been read of one run, checked against what its runners say of themselves. */
export class Reading implements ResultSink {
  readonly tests: TestOutcome[] = [];
  readonly exits: ReportedExit[] = [];
  hasOtherFailure = false;
  private failuresInSummaries = 0;
  private firstGap?: string;
  private firstMiscount?: string;

  /** `earlier` is another run of the same suite. An outcome that is the same in both is kept once. */
  constructor(
    private readonly checkout: string,
    private readonly earlier: TestOutcome[] = [],
  ) {}

  test(test: ReportedTest): void {
    const [outcome, last, known] = [outcomeOf(test, this.checkout), this.tests.at(-1), this.earlier[this.tests.length]];
    if (last?.suite === outcome.suite) outcome.suite = last.suite;
    if (last?.file === outcome.file) outcome.file = last.file;
    if (this.tests.push(known && isSame(known, outcome) ? known : outcome) <= LIMITS.resultsTests) return;
    throw refusal('too-large', `the results hold more than ${LIMITS.resultsTests} tests`, { hint: TOO_LARGE_HINT });
  }

  gap(reason: string): void {
    this.firstGap ??= reason;
  }

  summary(failed: number): void {
    this.failuresInSummaries += failed;
  }

  miscounted(reason: string): void {
    this.firstMiscount ??= reason;
  }

  exit(exit: ReportedExit): void {
    const { code, hasFailure, mayFailAlone } = exit;
    this.exits.push(exit);
    if (code === 0 ? hasFailure : !hasFailure && !mayFailAlone)
      this.miscounted(`the runner ended with exit ${code}, though it reported ${hasFailure ? 'a' : 'no'} failure`);
  }

  otherFailure(): void {
    this.hasOtherFailure = true;
  }

  get outcome(): RunOutcome {
    const read = this.tests.filter(isFailure).length;
    const miscount =
      this.failuresInSummaries > read
        ? `the runner counts ${counted(this.failuresInSummaries, 'failure')}, and gate could read ${read}`
        : this.firstMiscount;
    const reason = this.firstGap ?? miscount;
    if (reason === undefined) return { ending: 'complete' };
    return {
      ending: 'incomplete',
      reason: shorten(inCheckout(reason, this.checkout), 300),
      isMiscounted: miscount !== undefined,
    };
  }
}

const FIELDS = [
  'name',
  'suite',
  'row',
  'position',
  'file',
  'declaredIn',
  'isInline',
  'isFlaky',
  'status',
  'message',
] as const;
const isSame = (a: TestOutcome, b: TestOutcome) => FIELDS.every((field) => a[field] === b[field]);

const inCheckout = (text: string, checkout: string) =>
  text.replaceAll(`file://${checkout}`, checkout).replaceAll(`${checkout}/`, '').replaceAll(checkout, '.');

/** Leaves out what differs from one checkout or one process to the next. */
function outcomeOf(test: ReportedTest, checkout: string): TestOutcome {
  const { suite, name, row, position, file, declaredIn, isInline, isFlaky, status, message } = test;
  const stable = (text: string) => {
    const plain = inCheckout(text, checkout)
      .replace(/\b0x[0-9a-f]{9,16}\b/g, '0x…')
      .toWellFormed();
    return plain.length > MAX_NAME_LENGTH ? `${shorten(plain, MAX_NAME_LENGTH)}${sha256(plain).slice(0, 8)}` : plain;
  };
  const path = file ?? (suite.startsWith(`${checkout}/`) ? suite : undefined);
  const lines =
    isFailure(test) && message
      ? inCheckout(stripVTControlCharacters(message.slice(0, 8000)), checkout).split(/\r?\n/)
      : [];
  const said = lines.filter((line) => line.trim() !== '' && !/^\s+at .*[:)]\d*$/.test(line)).slice(0, MESSAGE_LINES);
  return {
    suite: stable(suite),
    name: stable(name),
    file: path === undefined ? null : inCheckout(path, checkout),
    ...(row && { row: stable(row) }),
    ...(position && { position }),
    ...(declaredIn && { declaredIn: inCheckout(declaredIn, checkout) }),
    ...(isInline && { isInline }),
    ...(isFlaky && status === 'passed' && { isFlaky }),
    status,
    message: said.map((line) => shorten(line, 200)).join('\n') || null,
  };
}
