import { EXIT } from '../core/codes.js';
import { exitCodeOf, type Note, type Remarks, type Report, reportOfError } from '../core/findings.js';
import { shellWord } from '../core/text.js';
import { remarkLines } from './render/remarks.js';
import { ON_TERMINAL, printJson, printLines, stopClock } from './terminal.js';

/** A command's own words. They go to standard output; findings and notes go to standard error, between them. */
export interface Wording<T> {
  /** Prints what the command has to show, whatever the verdict. */
  body?(result: T): void;
  /** The closing lines of an accepted result. */
  accepted?(result: T): string[];
  /** The codes that those two have told already, or that are not worth a line here. */
  tells?(result: T): readonly Note['code'][];
}

/** The one place where a result becomes output and an exit code. */
export function respond<T extends Report>(
  result: T,
  json: boolean | undefined,
  { body, accepted, tells }: Wording<T> = {},
): void {
  stopClock();
  if (json) {
    printJson(result);
  } else {
    body?.(result);
    printLines('stderr', remarkLines(withTargetNamed(result), tells?.(result)));
    if (result.ok && accepted) printLines('stdout', accepted(result));
  }
  process.exitCode = exitCodeOf(result.findings);
}

/** The rules don't know the target by name. With it filled in, a hint's command can be pasted. */
export function withTargetNamed({ findings, notes, target }: Remarks & { target?: unknown }): Remarks {
  if (typeof target !== 'string') return { findings, notes };
  const named = <T extends Note>(remark: T) => ({
    ...remark,
    hint: remark.hint?.replace(/(?<=`git rebase )TARGET(?=`)/g, () => shellWord(target)),
  });
  return { findings: findings.map(named), notes: notes.map(named) };
}

/** Until a result says otherwise the exit is 2, and an error that nothing caught is reported like any other. */
export function failClosed(json: boolean): void {
  process.exitCode = EXIT.undecided;
  process.on('uncaughtException', (error) => {
    ON_TERMINAL.failed(error);
    respond(reportOfError(error), json);
    process.exit(EXIT.undecided);
  });
}
