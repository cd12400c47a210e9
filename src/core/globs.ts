import picomatch from 'picomatch';

export type Matcher = (name: string) => boolean;

// The s flag lets ** cross a line break, so that no odd name slips past an exclusion.
const OPTIONS = { nonegate: true, windows: false, flags: 's' };

const anyOf = (globs: string[], options: picomatch.PicomatchOptions): Matcher => {
  const matches = picomatch(globs, { ...OPTIONS, ...options });
  return (name) => matches(name);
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

/** Globs that match whole names only: branches, addresses, lent folders, a tool's arguments. */
export function matchingNames(globs: string[], { nocase = false } = {}): Matcher {
  const { included, excluded } = split(globs);
  return except(anyOf(included, { dot: true, nocase }), anyOf(excluded, { dot: true, nocase }));
}
