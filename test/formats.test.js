import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted } from './support/expect.js';
import { situations } from './support/situations.js';

// Each folder in fixtures/ was written by a release, and every later one must read it whole. Never edit one.
const test = situations('formats that have been released');

const FIXTURES = join(import.meta.dirname, 'fixtures');

const CHECKS = {
  '0.1.0'({ contract, runs }) {
    assert.equal([contract, runs.map(({ role }) => role)], ['full', ['fail-first', 'test', 'check']]);
  },
  '0.2.0'({ contract, tests, approver, addedLater, probe }) {
    assert.equal([contract, approver, addedLater, probe.length], ['work', 'lead', ['lib/new.sh', 'lib/old.sh'], 1]);
    assert.equal([tests.proving.length, tests.retired.length], [1, 1]);
  },
  '0.3.0'({ review, approver, agentSandbox, tests, strength }) {
    assert.equal([review, approver, agentSandbox, tests.alreadyFailing], ['forge', 'lead', true, ['never worked']]);
    assert.equal(
      strength.remarks.map(({ code }) => code),
      ['test-weakened', 'unread-file', 'unread-file', 'unread-file'],
    );
  },
};

for (const release of readdirSync(FIXTURES)) {
  test(`the policy, plan, receipt and tool log of ${release}`, async (scene) => {
    const fixture = (name) => readFileSync(join(FIXTURES, release, name));
    scene.repository().gitWithInput(fixture('history.fast-export'), 'fast-import', '--quiet');
    scene.write({ '.git/gate/tools.jsonl': fixture('tools.jsonl') });
    const [change] = accepted(await scene.verify('--strict')).changes;
    assert.equal(
      change.files.filter((path) => path.startsWith('lib/')),
      ['lib/add.sh', 'lib/new.sh', 'lib/old.sh'],
    );
    CHECKS[release](change);
    assert.equal(
      accepted(await scene.gate('tool', 'log')).entries.map(({ decision }) => decision.outcome),
      ['accepted', 'dry-run', 'rejected'],
    );
  });
}

test.run();
