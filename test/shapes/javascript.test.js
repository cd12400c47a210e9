import { ava, ava8, jest, jest29, mocha, vitest, vitest5 } from '../support/samples.js';
import { testShapes } from '../support/shapes.js';
import { situations } from '../support/situations.js';

const test = situations('shapes of suites, in the runners from npm');

const NEEDS = ['bubblewrap', 'registry'];

testShapes(test, 'jest', jest(), NEEDS);
testShapes(test, 'jest 29', jest29(), NEEDS);
testShapes(test, 'mocha', mocha(), NEEDS);
testShapes(test, 'vitest', vitest(), NEEDS, ['outside']);
testShapes(test, 'vitest 5', vitest5(), [...NEEDS, 'node24']);
testShapes(test, 'ava', ava(), NEEDS);
testShapes(test, 'ava 8', ava8(), [...NEEDS, 'node24']);

test.run();
