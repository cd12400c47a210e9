import fc from 'fast-check';
import picomatch from 'picomatch';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { coveredPaths } from '../../src/core/policy/globs.ts';
import { testWithoutBacktracking } from '../../src/core/policy/pattern-matching.ts';

const textOf = (parts, maxLength) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((list) => list.join(''));

test('without backtracking, every glob matches what it does with it', () => {
  const parts = [
    'a',
    'b',
    '.',
    '/',
    '*',
    '**',
    '**/',
    '?',
    '[ab]',
    '[!a]',
    '[[:alpha:]]',
    '{a,b/}',
    '{1..3}',
    '@(a|b)',
    '+(ab)',
    '*(a|b)',
    '!(a)',
    '?(b)',
    '\\*',
    '$',
    '+',
  ];
  let matched = 0;
  fc.assert(
    fc.property(
      textOf(parts, 5),
      fc.array(textOf(['a', 'b', '.', '/', '2', '*', '\n'], 5), { minLength: 8 }),
      fc.boolean(),
      (glob, names, dot) => {
        const expression = picomatch.makeRe(glob, { dot, posix: true, nonegate: true, flags: 's' });
        matched += names.filter((name) => expression.test(name)).length;
        return names.every((name) => testWithoutBacktracking(expression, name) === expression.test(name));
      },
    ),
    { seed: 18, numRuns: 1500 },
  );
  assert.ok(matched > 500, `only ${matched} matches were compared`);
});

// With backtracking, none of these would end.
test('globs with many ways to match give an answer', () => {
  const cases = {
    [`src/${'*a'.repeat(30)}*b`]: `src/${'a'.repeat(200)}`,
    [`${'**/a/'.repeat(30)}b`]: `${'a/'.repeat(100)}a`,
    [`${'{a,a}'.repeat(60)}b`]: 'a'.repeat(61),
    [`${'*(a)'.repeat(30)}b`]: 'a'.repeat(200),
  };
  for (const [glob, name] of Object.entries(cases))
    assert.equal([coveredPaths([glob])(name), coveredPaths([glob])(`${name.slice(0, -1)}b`)], [false, true], glob);
});

test.run();
