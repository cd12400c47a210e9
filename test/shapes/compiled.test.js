import { cargo, ctest, go, gradle, maven } from '../support/samples.js';
import { testShapes } from '../support/shapes.js';
import { situations } from '../support/situations.js';

const test = situations('shapes of suites, in the runners of compiled languages');

testShapes(test, 'go', go(), ['go']);
testShapes(test, 'cargo', cargo(), ['bubblewrap', 'cargo']);
testShapes(test, 'ctest', ctest(), ['bubblewrap', 'cmake'], ['skippedRows']);
testShapes(test, 'maven', maven(), ['bubblewrap', 'maven']);
testShapes(test, 'gradle', gradle(), ['bubblewrap', 'gradle']);

test.run();
