import { junit, pytest, unittest } from '../support/samples.js';
import { testShapes } from '../support/shapes.js';
import { situations } from '../support/situations.js';

const test = situations("shapes of suites, in Python's runners");

testShapes(test, 'pytest', pytest(), ['bubblewrap', 'pytest'], ['skippedRows', 'expectedFailure']);
testShapes(test, 'unittest', unittest(), ['bubblewrap'], ['skippedRows', 'collected']);
testShapes(test, 'JUnit XML', junit(), ['bubblewrap', 'pytest']);

test.run();
