import { main } from './main.js';

void main(process.argv.slice(2));

// V8 lets the heap grow fourfold between full collections. A changed flag slows the loading of Node's own modules,
// so it is set only once a command has turned out to be long.
setTimeout(() => process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=30'), 1000).unref();
