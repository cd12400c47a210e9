import fc from 'fast-check';
import * as assert from 'uvu/assert';
import { accepted, codesOf } from '../support/expect.js';
import { situations } from '../support/situations.js';

const test = situations('random honest histories');

const MOVES = {
  advance: (scene) => scene.commit({ [`person-${scene.git('rev-list', '--count', 'main')}`]: 'x' }),
  rebase: (scene) => scene.onBranch('agent/add', () => scene.git('rebase', '-q', 'main')),
  update: (scene) => scene.onBranch('agent/add', () => scene.git('merge', '-q', '--no-edit', 'main')),
  attest: async (scene) => accepted(await scene.onBranch('agent/add', () => scene.gate('attest'))),
};

const LANDINGS = [['--no-edit'], ['--no-ff', '--no-edit'], ['--squash']];

test('are at worst stale, before they land and after', async (scene) => {
  const start = scene.project({ contract: { failFirst: false } }).git('rev-parse', 'main');
  const { commit } = await scene.change();
  const moves = fc.array(fc.constantFrom('advance', ...Object.keys(MOVES)), { minLength: 3, maxLength: 7 });
  const property = fc.asyncProperty(moves, fc.constantFrom(...LANDINGS), async (names, landing) => {
    scene.git('reset', '-q', '--hard', start);
    scene.git('branch', '-f', 'agent/add', commit);
    for (const name of names) await MOVES[name](scene);
    assert.equal(
      codesOf((await scene.verify()).json.findings).filter((code) => code !== 'receipt-stale'),
      [],
    );
    scene.git('merge', '-q', ...landing, 'agent/add');
    scene.commit();
    assert.is(accepted(await scene.gate('audit')).changes.length, 1);
  });
  await fc.assert(property, { seed: 20_261_225, numRuns: 12, endOnFailure: true });
});

test.run();
