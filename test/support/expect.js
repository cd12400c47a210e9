import * as assert from 'uvu/assert';

const HOSTILE = ['path-escape', 'path-forbidden', 'test-forbidden', 'tool-forbidden'];
const UNDECIDED =
  `usage policy-missing policy-invalid key-missing key-unlisted name-taken history-incomplete results-unread service-failed shard-missing command-not-found
  setup-failed sandbox-unavailable model-unavailable git-failed hooks-inactive checkout-busy branch-moved io-failed interrupted`.split(
    /\s+/,
  );

/** Written out here, apart from the product's table, so that a change to an exit code fails a test. */
const exitOf = (code) => (HOSTILE.includes(code) ? 3 : UNDECIDED.includes(code) ? 2 : 1);

export const codesOf = (remarks) => [...new Set(remarks.map(({ code }) => code))].sort();

export function accepted(result) {
  assert.is(result.exit, 0, result.text);
  if (result.json) assert.equal([result.json.ok, result.json.findings], [true, []]);
  return result.json;
}

/** Exactly these codes, and the exit that goes with them. Gives the first finding with the first code. */
export function refused(result, ...codes) {
  assert.equal(codesOf(result.json.findings), codes.toSorted(), result.text);
  assert.is(result.exit, Math.max(...codes.map(exitOf)), result.text);
  assert.is(result.json.ok, false);
  return result.json.findings.find(({ code }) => code === codes[0]);
}

/** For a git command, which hides the hook's exit code. */
export function blocked(result, code, ...phrases) {
  assert.is.not(result.exit, 0, `it went through:\n${result.text}`);
  says(result, `[${code}]`, ...phrases);
}

export function says({ text }, ...phrases) {
  for (const phrase of phrases) assert.ok(text.includes(phrase), `no "${phrase}" in:\n${text}`);
}
