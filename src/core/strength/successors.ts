import { groupBy } from '../group-by.js';
import type { EditedSource, Row, TestCase } from './source.js';

export interface Located extends TestCase {
  path: string;
}

/** The share of a test's names and literals that another must have, to be a later form of it. */
const [RENAMED, RESEMBLES] = [0.6, 0.5];
const MAX_CANDIDATES = 300;

const shareOf = (old: TestCase, other: TestCase) =>
  [...old.tokens].filter((token) => other.tokens.has(token)).length / Math.max(1, old.tokens.size);

/** Follows each of the target's tests through a change, which may rename, move, split or merge it. */
export class Successors {
  /** The target's tests that are no longer there as they were. */
  readonly affected: Located[];
  /** The tests that the change adds. */
  readonly added: Located[];
  private readonly paired = new Map<Located, Located>();
  private readonly untouched = new Set<Located>();
  private readonly running: Located[];
  private index?: Map<string, Located[]>;
  private readonly goneNames: Set<string>;
  /** The tests and helpers that it adds or edits. */
  readonly edited: Located[];

  constructor(files: EditedSource[]) {
    const testsOf = (side: 'before' | 'after') =>
      files.flatMap((file) => file[side]?.tests.map((test) => Object.assign(test, { path: file.path })) ?? []);
    const wordsOf = (side: 'before' | 'after') =>
      new Set(files.flatMap((file) => (file.isTestFile ? [] : (file[side]?.text.match(/[\w$]+(?= ?[(=])/g) ?? []))));
    const [before, after, words] = [testsOf('before'), testsOf('after'), wordsOf('after')];
    this.goneNames = new Set([...wordsOf('before')].filter((name) => !words.has(name)));
    this.running = after.filter(({ skip }) => !skip);

    const free = new Set(after);
    const pairBy = (keyOf: (test: Located) => string) => {
      const waiting = groupBy(free, keyOf);
      for (const old of before.filter((test) => !this.paired.has(test))) {
        const next = waiting.get(keyOf(old))?.shift();
        if (next && free.delete(next)) this.paired.set(old, next);
      }
    };
    pairBy(({ path, name, fingerprint }) => `${path}\0${name}\0${fingerprint}`);
    for (const next of this.paired.values()) this.untouched.add(next);
    pairBy(({ path, name }) => `${path}\0${name}`);
    pairBy(({ fingerprint, isHelper }) => `${isHelper} ${fingerprint}`);
    pairBy(({ name, path, isHelper }) => (isHelper ? `${path}\0${name}` : name));
    for (const old of before.filter((test) => !this.paired.has(test) && !test.isHelper)) {
      const isRenamed = (other: Located) =>
        free.has(other) &&
        !other.isHelper &&
        (other.ownName === old.ownName ||
          (shareOf(old, other) >= RENAMED &&
            old.assertions.every(({ calls }) => calls.every((name) => other.tokens.has(name) || this.isGone(name)))));
      const [next] = this.candidatesFor(old)
        .filter(isRenamed)
        .sort((a, b) => shareOf(old, b) + shareOf(b, old) - shareOf(old, a) - shareOf(a, old));
      if (next && free.delete(next)) this.paired.set(old, next);
    }
    this.added = [...free].filter(({ isHelper }) => !isHelper);
    this.edited = after.filter((test) => !this.untouched.has(test) && !test.skip);
    this.affected = before.filter((old) => {
      const next = this.paired.get(old);
      return !old.skip?.isCertain && (next?.fingerprint !== old.fingerprint || next.skip);
    });
  }

  of(old: Located): Located | undefined {
    return this.paired.get(old);
  }

  /** The new and edited tests that may have taken over some of its work, and untouched ones that do all of it. */
  resembling(old: Located): Located[] {
    const isUsed = ({ isHelper, ownName }: Located) => !isHelper || ownName === '' || this.byToken.has(ownName);
    return this.candidatesFor(old)
      .filter(isUsed)
      .filter((other) =>
        this.untouched.has(other)
          ? shareOf(old, other) === 1
          : Math.max(shareOf(old, other), shareOf(other, old)) >= RESEMBLES,
      );
  }

  /** Whether the change has taken a function of this name out of the code, as a rename does. */
  isGone(name: string): boolean {
    return this.goneNames.has(name);
  }

  /** Whether a row has moved to another table, or become a test or an assertion of its own. */
  hasRow({ key, literals }: Row, same: TestCase): boolean {
    const holdsAll = (found: string[] | Set<string>) =>
      literals.length > 0 && literals.every((literal) => new Set(found).has(literal));
    return this.edited.some(
      (test) =>
        test.rows.some((row) => row.key === key) ||
        (test === same ? test.assertions.some((now) => holdsAll(now.literals)) : holdsAll(test.tokens)),
    );
  }

  private get byToken(): Map<string, Located[]> {
    if (this.index) return this.index;
    this.index = new Map();
    for (const test of this.running) {
      for (const token of test.tokens) if (!this.index.get(token)?.push(test)) this.index.set(token, [test]);
    }
    return this.index;
  }

  /** Those that share its rarest tokens. Comparing every pair would take too long in a large change. */
  private candidatesFor(old: Located): Located[] {
    const lists = [...old.tokens].map((token) => this.byToken.get(token) ?? []).sort((a, b) => a.length - b.length);
    const found = new Set<Located>();
    for (const list of lists) {
      if (found.size >= MAX_CANDIDATES) break;
      for (const test of list.slice(0, MAX_CANDIDATES)) found.add(test);
    }
    return [...found];
  }
}
