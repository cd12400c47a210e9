import { refusal } from '../core/findings.js';
import { checkPath } from '../core/plan/paths.js';
import { argvOf } from '../core/policy/command.js';
import { allowedPaths, coveredPaths } from '../core/policy/globs.js';
import type { Contract, Policy } from '../core/policy/policy.js';

export interface Brief {
  goal: string;
  only: string[];
  context: string[];
  policy: Policy;
  contract: Contract;
}

export interface Relevance {
  /** Existing files that a plan may touch, likeliest first. */
  editable: string[];
  /** Named by the user, the goal or the test, in that order. */
  named: string[];
  /** The rest of the contract's files, likeliest first. */
  others: string[];
  /** What would be among those, but for a check that names it. */
  heldOut: string[];
}

const isAtOrUnder = (name: string) => (path: string) => path === name || path.startsWith(`${name}/`);

const argumentsOf = (commands: string[]) => commands.flatMap(argvOf).map((word) => word.replace(/^\.\/|::.*|\/$/g, ''));

/** Sorts the target's files by how much a model needs them. */
export function relevanceOf(tracked: string[], { goal, only, context, policy, contract }: Brief): Relevance {
  const rules = { policy, allows: allowedPaths(contract.paths), allowance: '', kindAt: () => undefined };
  const inContract = byLikelihood(
    tracked.filter((path) => rules.allows(path) && !checkPath(path, rules)),
    goal,
  );
  const isFrozen = coveredPaths(contract.frozen);
  const isTracked = new Set(tracked);

  const fromContext = context.flatMap((name) => {
    const found = name === '' ? tracked : tracked.filter(isAtOrUnder(name));
    if (found.length > 0) return found;
    throw refusal('usage', '--context names a file that the target does not track', {
      path: name,
      hint: 'commit it to the target first.',
    });
  });
  const words = new Set(goal.split(/[\s,;:()"'`]+/).map((word) => word.replace(/^\.\/|[.!?]+$/g, '')));
  const fromGoal = [
    ...tracked.filter((path) => words.has(path)),
    ...inContract.filter((path) => words.has(path.replace(/.*\//, ''))),
  ];
  const fromTest = argumentsOf(contract.tests).filter((word) => isTracked.has(word));
  const named = new Set([...only.filter((path) => isTracked.has(path)), ...fromContext, ...fromGoal, ...fromTest]);

  // A held-out test that the model has read catches nothing. A linter's `src` is not one.
  const isTest = coveredPaths(contract.testPaths);
  const checked = argumentsOf(contract.checks);
  const isHeldOut = (path: string) =>
    checked.some(
      (word) => isAtOrUnder(word)(path) && (isFrozen(path) || isTest(path) || /test|spec|check/i.test(word)),
    );
  const rest = inContract.filter((path) => !named.has(path) && !isHeldOut(path));
  // Where the command names no file, the likeliest few of its tests stand for it.
  const testFolders = argumentsOf(contract.tests).map(isAtOrUnder);
  const tests =
    fromTest.length > 0
      ? []
      : byLikelihood(
          tracked.filter((path) => isTest(path) || testFolders.some((holds) => holds(path))),
          goal,
        );
  const likelyTests = tests.filter((path) => !named.has(path) && !isHeldOut(path)).slice(0, 3);
  return {
    editable:
      only.length > 0 ? only.filter((path) => isTracked.has(path)) : inContract.filter((path) => !isFrozen(path)),
    named: [...named],
    others: [...new Set([...likelyTests, ...rest])],
    heldOut: [...new Set([...tests, ...inContract])].filter((path) => !named.has(path) && isHeldOut(path)),
  };
}

/** By the words that a path shares with the goal, as `slug.py` does with "slugify". */
function byLikelihood(paths: string[], goal: string): string[] {
  const stemsOf = (text: string) => (text.toLowerCase().match(/[\p{L}\d]{3,}/gu) ?? []).map((word) => word.slice(0, 4));
  const wanted = new Set(stemsOf(goal));
  return paths
    .map((path) => ({
      path,
      score: new Set(stemsOf(path).filter((stem) => wanted.has(stem))).size,
      prose: /\.(md|rst|txt)$/.test(path),
    }))
    .sort((a, b) => b.score - a.score || Number(a.prose) - Number(b.prose))
    .map(({ path }) => path);
}
