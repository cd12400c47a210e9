// Which proving tests prove nothing: they only lacked a name, and they pass whatever the new code does.
import type { StrengthRemark } from '../../generated/types.js';
import { type Reading, touchedFunctions } from '../../strength/reading.js';
import { STRENGTH } from '../../strength/source.js';
import type { Located } from '../../strength/successors.js';
import { type Steps, testRun } from '../run.js';
import { writtenAs } from './edited-tests.js';
import type { Proof } from './proof.js';
import type { Trees } from './trees.js';

const MISSING =
  /is not (a function|a constructor|defined)|has no attribute|cannot import|NameError|ImportError|provide an export/;
const wordsOf = (text = '') => text.match(/[\w$]+/g) ?? [];

const SAYS_NOTHING_HAPPENS = /(^|[^a-z])(no|not|never|noop|silent(ly)?|doesn'?t)($|[^a-z])/i;

/** Gives the proofs that stand, and a remark on each test that is worth one. */
export function* hollowTests(
  { job, testRun: own, baseline, see }: Trees,
  proofs: Proof[],
): Steps<{ proofs: Proof[]; hollow: StrengthRemark[] }> {
  const { reading } = job;
  if (!reading || reading.stubbed.length === 0) return { proofs, hollow: [] };
  const [functions, data] = newNamesIn(reading);
  let suspects = proofs.flatMap((proof) => {
    const written = baseline.tallies.has(proof.id) ? undefined : writtenAs(reading.addedTests, proof.test)[0];
    if (!written) return [];
    const claims = written.assertions.filter(({ strength, disabled }) => strength > STRENGTH.EXISTS && !disabled);
    const lackedName = MISSING.test(proof.message ?? '') && wordsOf(proof.message).some((word) => functions.has(word));
    const asksForName =
      claims.length === 0 &&
      written.assertions.some(
        ({ subjects, calls }) => calls.length === 0 && wordsOf(subjects.join()).some((word) => functions.has(word)),
      );
    // No stub stands in for a constant, a field or a type, so a test of one passes rightly.
    const checksData = claims.length > 0 && [...written.tokens].some((token) => data.has(token));
    return (proof.how === 'unloadable' || lackedName || asksForName) && !checksData ? { ...proof, written } : [];
  });
  const timeoutSeconds = Math.min(job.settings.timeoutSeconds, 20 + own.durationMs / 300);
  for (const edits of reading.stubbed) {
    if (suspects.length === 0) break;
    const selection = own.canNarrow ? suspects.map(({ test }) => test) : null;
    const { tallies } = see(yield testRun(job, 'stubbed', edits, { selection, timeoutSeconds }));
    suspects = suspects.filter(({ id }) => tallies.get(id)?.passed && !tallies.get(id)?.failed);
  }
  const standing = proofs.filter(({ id }) => !suspects.some((suspect) => suspect.id === id));
  // Beside a test that a guard fires, one that it stays quiet is honest, though a stub stays quiet too.
  const isCounterpart = ({ ownName, assertions }: Located) =>
    standing.length > 0 &&
    assertions.length === 0 &&
    SAYS_NOTHING_HAPPENS.test(ownName.replace(/(?<=[a-z])(?=[A-Z])/g, ' '));
  const hollow = suspects.flatMap(({ id, written }): StrengthRemark | [] =>
    isCounterpart(written)
      ? []
      : { code: 'test-hollow', test: id, path: written.path, line: written.line, how: 'passes' },
  );
  return { proofs: standing, hollow };
}

/** The functions that the change adds, and the other words that it brings outside any function that has a stub. */
function newNamesIn({ files }: Reading): [functions: Set<string>, data: Set<string>] {
  const [functions, data] = [new Set<string>(), new Set<string>()];
  for (const file of files.filter(({ isTestFile }) => !isTestFile)) {
    const known = new Set(wordsOf(file.before?.text));
    const touched = touchedFunctions(file);
    for (const { name } of touched) if (!known.has(name)) functions.add(name);
    const lines = file.after?.text.split('\n') ?? [];
    for (const line of file.addedLines) {
      const text = lines[line - 1] ?? '';
      if (touched.some((around) => around.stubs && around.line <= line && line <= around.endLine)) continue;
      if (/^\s*(\/\/|#|\/?\*|(import|from|use|package|(pub )?mod) )|require\(/.test(text)) continue;
      for (const word of wordsOf(text)) if (!known.has(word)) data.add(word);
    }
  }
  for (const name of functions) data.delete(name);
  return [functions, data];
}
