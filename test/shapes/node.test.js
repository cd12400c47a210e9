import { newerNode, node, tap } from '../support/samples.js';
import { testShapes } from '../support/shapes.js';
import { situations } from '../support/situations.js';

const test = situations('shapes of suites, in node:test and TAP');

testShapes(test, 'node:test', node(), ['bubblewrap'], ['helper', 'a new assertion in an old test']);
testShapes(test, 'node:test on Node 24', newerNode(), ['bubblewrap', 'node24'], ['expectedFailure']);
testShapes(test, 'TAP', tap(), ['bubblewrap'], ['a later step of the script']);

test.run();
