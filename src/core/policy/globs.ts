import picomatch from 'picomatch';
import { testWithoutBacktracking } from './pattern-matching.js';

export type Matcher = (name: string) => boolean;

// With posix, [!a] excludes, as it does in a shell.
const OPTIONS = { nonegate: true, windows: false, posix: true };

/** To picomatch, the parentheses in `app/(admin)/**` would be a group, and the glob would miss that folder. */
const withLiteralParentheses = (glob: string) =>
  glob.replace(/\\.|[?*+@!]\([^)]*\)|[()]/g, (found) => (found.length === 1 ? `\\${found}` : found));

/** Up to here, with no repeated group, the native engine's backtracking stays cheap. */
const MAX_CHOICES = 4;

const isSimple = (glob: string) =>
  (glob.match(/\*+|[{|]/g) ?? []).length <= MAX_CHOICES && !/[*+!]\(|[)\]}]\+/.test(glob);

const MAX_COMPILED = 500;
const compiled = new Map<string, Matcher>();

/** An audit meets the same few lists thousands of times. */
function anyOf(globs: string[], { dot }: { dot: boolean }): Matcher {
  const key = JSON.stringify([dot, globs]);
  if (compiled.size > MAX_COMPILED) compiled.clear();
  const matcher = compiled.get(key) ?? compile(globs, dot);
  compiled.set(key, matcher);
  return matcher;
}

const compile = (globs: string[], dot: boolean): Matcher => {
  // The s flag lets ** cross a line break, so that no odd name slips past an exclusion.
  const options = { ...OPTIONS, dot, flags: 's' };
  const literal = globs.map(withLiteralParentheses);
  const matches = picomatch(literal.filter(isSimple), options);
  const others = literal
    .filter((glob) => !isSimple(glob))
    .map((glob) => ({ glob, expression: picomatch.makeRe(glob, options) }));
  return (name) =>
    matches(name) ||
    (name !== '' && others.some(({ glob, expression }) => name === glob || testWithoutBacktracking(expression, name)));
};

/** A glob that ends in a plain name (`build`, `docs/`) covers what is inside that folder too. */
function withContents(globs: string[]): string[] {
  return globs
    .map((glob) => glob.replace(/(?<=.)\/$/, ''))
    .flatMap((glob) => (/[*?][^/]*$/.test(glob) ? [glob] : [glob, `${glob}/**`]));
}

function split(globs: string[]) {
  return {
    included: globs.filter((glob) => !glob.startsWith('!')),
    excluded: globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)),
  };
}

const except =
  (included: Matcher, excluded: Matcher): Matcher =>
  (name) =>
    included(name) && !excluded(name);

/** A contract's `paths`. Its wildcards skip dot names, so hooks and CI files are out unless named. */
export function allowedPaths(globs: string[]): Matcher {
  const { included, excluded } = split(globs);
  return except(anyOf(included, { dot: false }), anyOf(withContents(excluded), { dot: true }));
}

/** Every other list of path globs. */
export function coveredPaths(globs: string[]): Matcher {
  const { included, excluded } = split(globs);
  return except(anyOf(withContents(included), { dot: true }), anyOf(withContents(excluded), { dot: true }));
}

/** Globs that match whole names only: branches, linked folders, a tool's arguments. */
export function matchingNames(globs: string[]): Matcher {
  const { included, excluded } = split(globs);
  return except(anyOf(included, { dot: true }), anyOf(excluded, { dot: true }));
}

/** Case does not count, and brackets are literal, as in `*[bot]@users.noreply.github.com`. */
export function matchingAddresses(globs: string[]): Matcher {
  const matches = matchingNames(globs.map((glob) => glob.toLowerCase().replace(/\\?([[\]])/g, '\\$1')));
  return (address) => matches(address.toLowerCase());
}
