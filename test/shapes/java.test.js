import { gradle, maven } from '../support/samples.js';
import { testShapes } from '../support/shapes.js';
import { situations } from '../support/situations.js';

const test = situations("shapes of suites, in Java's runners");

testShapes(test, 'maven', maven(), ['bubblewrap', 'maven']);
testShapes(test, 'gradle', gradle(), ['bubblewrap', 'gradle']);

test.run();
