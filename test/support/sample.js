// The sample project is in shell, because its test starts in a millisecond.
export const TEST = 'sh spec/add.sh';
export const BROKEN = 'add() { echo 0; }\n';
export const MENDED = 'add() { echo $(($1 + $2)); }\n';
export const ADD_TEST = '. lib/add.sh\nsum=$(add 2 3)\necho "2 + 3 gave $sum"\n[ "$sum" = 5 ]\n';

export const plan = (...files) => ({
  goal: 'Make add add',
  files: files.length > 0 ? files : [{ path: 'lib/add.sh', content: MENDED }],
  test_command: TEST,
});

/** A correct plan that also runs `script` during the test. */
export const planRunning = (script) => plan({ path: 'lib/add.sh', content: `${script}\n${MENDED}` });

export const planAlsoWriting = (path, content = 'text\n') => plan(...plan().files, { path, content });
