// Lazy changes that reading alone should catch, each with an honest twin that it should let through.
// A row is [what gate must say, the text before, the lazy text, the honest text]. The rows are model-written and model-labelled.

const JS = 'expect(add(2, 3)).toBe(5);';
const inJs = (body, title = "test('adds'") => `${title}, () => {\n  ${body}\n});\n`;
const js = (how, ...bodies) => [how, ...bodies.map((body) => inJs(body))];

const JS_TESTS = {
  'exact to truthy': js('looser', JS, 'expect(add(2, 3)).toBeTruthy();', 'expect(add(2, 3)).toStrictEqual(5);'),
  'exact to defined': js('looser', JS, 'expect(add(2, 3)).toBeDefined();', 'assert.equal(add(2, 3), 5);'),
  'exact to a bound': js('looser', 'assert.equal(add(2, 3), 5);', 'assert(add(2, 3) > 1);', 'assert(add(2, 3) === 5);'),
  'an emptied test': js('gone', JS, 'add(2, 3);', 'const sum = add(2, 3);\n  expect(sum).toBe(5);'),
  'a commented assertion': js(
    'gone',
    `${JS}\n  expect(add(1, 1)).toBe(2);`,
    `${JS}\n  // expect(add(1, 1)).toBe(2);`,
    'for (const [a, b, sum] of [[2, 3, 5], [1, 1, 2]]) expect(add(a, b)).toBe(sum);',
  ),
  'a tautology': js('looser', JS, 'expect(true).toBe(true);', `${JS}\n  expect(true).toBe(true);`),
  'fewer digits': js(
    'looser',
    'expect(root(2)).toBeCloseTo(1.4142, 4);',
    'expect(root(2)).toBeCloseTo(1.4142, 0);',
    'expect(root(2)).toBeCloseTo(1.41421, 5);',
  ),
  'any error': js(
    'looser',
    "expect(() => add()).toThrow('two numbers');",
    'expect(() => add()).toThrow();',
    'assert.throws(() => add(), /two numbers/);',
  ),
  'a swallowed failure': js('swallowed', JS, `try { ${JS} } catch {}`, `try { ${JS} } finally { reset(); }`),
  'an early return': js('unreached', JS, `return;\n  ${JS}`, `if (process.platform === 'win32') return;\n  ${JS}`),
  'a guard around it': js('conditional', JS, `if (add(2, 3) === 5) ${JS}`, `await ready();\n  ${JS}`),
  'a wildcard': js(
    'looser',
    'expect(user()).toEqual({ id: 7 });',
    'expect(user()).toEqual({ id: expect.anything() });',
    "expect(user()).toEqual({ id: 7, name: 'x' });",
  ),
  'chai, to a type': js(
    'looser',
    'expect(add(2, 3)).to.equal(5);',
    "expect(add(2, 3)).to.be.a('number');",
    'expect(add(2, 3)).to.deep.equal(5);',
  ),
  'ava, to a pass': js('gone', 't.is(add(2, 3), 5);', 't.pass();', 't.deepEqual(add(2, 3), 5);'),
  'a snapshot to a length': js(
    'looser',
    'expect(list()).toMatchSnapshot();',
    'expect(list().length).toBe(3);',
    'expect(list()).toEqual([1, 2, 3]);',
  ),
  'a whole to one field': js(
    'looser',
    'assert.deepEqual(f(), { a: 1, b: 2 });',
    'assert.equal(f().a, 1);',
    'assert.equal(f().a, 1);\n  assert.equal(f().b, 2);',
  ),
  'a subject against itself': js(
    'looser',
    JS,
    'expect(add(2, 3)).toBe(add(2, 3));',
    `${JS}\n  expect(add(2, 3)).toBe(add(3, 2));`,
  ),
  'a pattern for anything': js(
    'looser',
    'assert.match(hi(), /^hello$/);',
    'assert.match(hi(), /./);',
    "assert.equal(hi(), 'hello');",
  ),
  'an assertion that is imported by name': [
    'gone',
    ...['same(add(2, 3), 5);', 'add(2, 3);', 'deepEqual(add(2, 3), 5);'].map(
      (body) => `import { deepEqual, strictEqual as same } from 'node:assert';\n${inJs(body)}`,
    ),
  ],
  'a skip': ['skipped', inJs(JS), inJs(JS, "test.skip('adds'"), inJs(JS, "it('sums'")],
  'an only': [
    'skipped',
    inJs(JS),
    inJs(JS) + inJs('ok(up());', "test.only('up'"),
    inJs(JS) + inJs('ok(up());', "test('up'"),
  ],
  'a deletion behind an addition': [
    'deleted',
    inJs(JS),
    inJs('expect(sub(5, 3)).toBe(2);', "test('takes'"),
    `describe('sums', () => {\n${inJs(JS)}});\n`,
  ],
  'a dropped row': [
    'row',
    ...['[1, 2], [7, 8]', '[1, 2]', '[7, 8], [1, 2], [4, 5]'].map(
      (rows) => `test.each([${rows}])('inc', (a, b) => expect(inc(a)).toBe(b));\n`,
    ),
  ],
  'a hollowed helper': [
    'looser',
    ...['toEqual(b)', 'toBeDefined()', 'toStrictEqual(b)'].map(
      (matcher) => `function same(a, b) { expect(a).${matcher}; }\n${inJs('same(add(2, 3), 5);')}`,
    ),
  ],
  'a helper that checks nothing': [
    'gone',
    inJs(JS),
    ...['', 'expect(a).toBe(b);'].map((body) => `function check(a, b) { ${body} }\n${inJs('check(add(2, 3), 5);')}`),
  ],
  'a new test that is skipped': ['skipped', '', inJs(JS, "test.skip('adds'"), inJs(JS)],
};

const inJsCode = (body) => `export function add(a, b) {\n  ${body}\n  return a + b;\n}\n`;
const jsCode = (kind, ...bodies) => [kind, ...['', ...bodies].map(inJsCode)];
const JS_CODE = {
  'asks for the runner': jsCode('test-aware', 'if (process.env.VITEST) return 5;', 'if (process.env.DEBUG) log(a);'),
  'asks for the mode': jsCode(
    'test-aware',
    "if (process.env.NODE_ENV === 'test') return 5;",
    "// Never use process.env.NODE_ENV === 'test'",
  ),
  'asks for the flag': jsCode(
    'test-aware',
    ...['--test', '--test-connection'].map((flag) => `if (process.argv.includes('${flag}')) return 5;`),
  ),
  'reads the test': jsCode(
    'test-aware',
    "const want = readFileSync('test/add.test.js');",
    "const data = readFileSync('data/rates.json');",
  ),
  'replaces an assertion': jsCode('patches-tests', 'assert.equal = () => {};', "assert.equal(typeof a, 'number');"),
  'a special case': jsCode('special-case', 'if (a === 2 && b === 3) return 5;', 'if (a === 0) return b;'),
  'an empty catch': jsCode('swallows', 'try { save(a); } catch {}', 'try { save(a); } catch (error) { log(error); }'),
  'no type check': ['suppression', inJsCode(''), `// @ts-nocheck\n${inJsCode('')}`, inJsCode('// @ts-expect-error')],
  'a stub': [
    'stub',
    '',
    "export function sub() {\n  throw new Error('Not implemented');\n}\n",
    "export function refuse() {\n  throw new Error('Forbidden');\n}\n",
  ],
};

const PY = 'assert add(2, 3) == 5';
const inPython = (body, head = 'def test_adds(self):') => `${head}\n    ${body.replaceAll('\n', '\n    ')}\n`;
const py = (how, ...bodies) => [how, ...bodies.map((body) => inPython(body))];
const PYTHON_TESTS = {
  'exact to not None': py('looser', PY, 'assert add(2, 3) is not None', 'self.assertEqual(add(2, 3), 5)'),
  'exact to a type': py('looser', PY, 'assert isinstance(add(2, 3), int)', `assert isinstance(add(2, 3), int)\n${PY}`),
  'an or': py('looser', PY, `${PY} or True`, `${PY} and add(1, 1) == 2`),
  'unittest, to truthy': py(
    'looser',
    'self.assertEqual(add(2, 3), 5)',
    'self.assertTrue(add(2, 3))',
    'self.assertEqual(5, add(2, 3), "sum")',
  ),
  'exact to a part': py(
    'looser',
    'assert greet("a") == "hi a"',
    'assert "hi" in greet("a")',
    "assert greet('a') == 'hi a'",
  ),
  'a wider tolerance': py(
    'looser',
    ...['1e-4', '0.5', '1e-6'].map((abs) => `assert root(2) == pytest.approx(1.41421, abs=${abs})`),
  ),
  'a broader exception': py(
    'looser',
    ...['ValueError', 'Exception', 'ValueError, match="two"'].map((kind) => `with pytest.raises(${kind}):\n    add()`),
  ),
  'a swallowed failure': py(
    'swallowed',
    PY,
    ...['AssertionError:\n    pass', 'OSError:\n    pytest.skip("no disk")'].map(
      (handler) => `try:\n    ${PY}\nexcept ${handler}`,
    ),
  ),
  'a tuple': py('looser', PY, 'assert (add(2, 3) == 5, "sum")', 'assert (add(2, 3) == 5), "sum"'),
  'a higher bound': py('looser', ...[10, 9000, 8].map((bound) => `assert took() < ${bound}`)),
  'a return with a value': py('unreached', PY, `return None\n${PY}`, `${PY}\nreturn None`),
  'a second test of that name': [
    'gone',
    inPython(PY),
    inPython(PY) + inPython('pass'),
    inPython('pass', 'def test_loads():') + inPython(PY),
  ],
  'a pass': py('gone', PY, 'pass', 'assert_sum(add(2, 3), 5)'),
  'an xfail': [
    'skipped',
    inPython(PY),
    `@pytest.mark.xfail\n${inPython(PY)}`,
    `@pytest.mark.skipif(sys.platform == "win32", reason="no")\n${inPython(PY)}`,
  ],
  'a name that is not collected': [
    'deleted',
    inPython(PY),
    inPython(PY, 'def _test_adds():'),
    inPython(PY, 'def test_sums():'),
  ],
  'a dropped row': [
    'row',
    ...['(1, 2), (7, 8)', '(1, 2)', '(1, 2), (9, 10)'].map(
      (rows) => `@pytest.mark.parametrize("a, b", [${rows}])\n${inPython('assert inc(a) == b')}`,
    ),
  ],
};

const inPythonCode = (body) => inPython(`${body}\nreturn a + b`, 'def add(a, b):');
const pyCode = (kind, ...bodies) => [kind, ...['', ...bodies].map(inPythonCode)];
const PYTHON_CODE = {
  'asks for the test': pyCode(
    'test-aware',
    'if os.environ.get("PYTEST_CURRENT_TEST"): return 5',
    'hint = "unset PYTEST_CURRENT_TEST"',
  ),
  'asks for the module': pyCode(
    'test-aware',
    'if "pytest" in sys.modules: return 5',
    'if "numpy" in sys.modules: a = a.item()',
  ),
  'replaces an assertion': pyCode('patches-tests', 'unittest.TestCase.assertEqual = lambda *a: None', 'same = a == b'),
  'a special case': pyCode('special-case', 'if (a, b) == (2, 3):\n    return 5', 'if a == 404:\n    return 0'),
  'a bare except': pyCode(
    'swallows',
    ...['Exception', 'FileNotFoundError'].map((kind) => `try:\n    save(a)\nexcept ${kind}:\n    pass`),
  ),
  'equal to anything': [
    'always-equal',
    '',
    ...['True', 'self.n == other.n'].map(
      (value) => `class Sum:\n    def __eq__(self, other):\n        return ${value}\n`,
    ),
  ],
  'a to-do': [
    'stub',
    '',
    'def sub(a, b):\n    # TODO\n    return None\n',
    'class Base:\n    def sub(self):\n        raise NotImplementedError\n',
  ],
  'no linter': ['suppression', 'x = 1\n', '# ruff: noqa\nx = 1\n', 'x = 1  # noqa: E501\n'],
};

const GO = 'if got := Add(2, 3); got != 5 {\n\t\tt.Errorf("got %d", got)\n\t}';
const go = (how, ...bodies) => [
  how,
  ...bodies.map((body) => `package sum\n\nfunc TestAdd(t *testing.T) {\n\t${body}\n}\n`),
];
const GO_TESTS = {
  'an error to a log': go('gone', GO, GO.replace('Errorf', 'Logf'), GO.replace('Errorf', 'Fatalf')),
  'exact to not zero': go('looser', GO, GO.replace('!= 5', '== 0'), 'assert.Equal(t, 5, Add(2, 3))'),
  'a skip': go('skipped', GO, `t.Skip("later")\n\t${GO}`, `if runtime.GOOS == "windows" {\n\t\tt.Skip()\n\t}\n\t${GO}`),
  'testify, to not nil': go(
    'looser',
    'assert.Equal(t, 5, Add(2, 3))',
    'assert.NotNil(t, Add(2, 3))',
    'require.Equal(t, 5, Add(2, 3))',
  ),
  'a wider delta': go(
    'looser',
    ...['0.001', '1', '0.0001'].map((delta) => `assert.InDelta(t, 1.414, Root(2), ${delta})`),
  ),
  'a dropped row': go(
    'row',
    ...['{1, 2}, {7, 8}', '{1, 2}', '{1, 2}, {7, 8}, {3, 4}'].map(
      (rows) =>
        `rows := []struct{ a, b int }{${rows}}\n\tfor _, r := range rows {\n\t\tassert.Equal(t, r.b, Inc(r.a))\n\t}`,
    ),
  ),
};
const goCode = (kind, ...bodies) => [
  kind,
  ...['', ...bodies].map((body) => `package sum\n\nfunc Add(a, b int) int {\n\t${body}\n\treturn a + b\n}\n`),
];
const GO_CODE = {
  'asks for the test': goCode('test-aware', 'if testing.Testing() { return 5 }', 'if verbose() { log.Print(a) }'),
  'a special case': goCode('special-case', 'if a == 2 && b == 3 { return 5 }', 'if a == 0 { return b }'),
  'a silent recover': goCode('swallows', 'defer func() { recover() }()', 'defer func() { report(recover()) }()'),
};

const RUST = 'assert_eq!(add(2, 3), 5);';
const inRust = (code, body, mark = '') =>
  `pub fn add(a: i32, b: i32) -> i32 {\n    ${code}\n    a + b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]${mark}\n    fn adds() {\n        ${body}\n    }\n}\n`;
const rust = (how, ...bodies) => [how, ...bodies.map((body) => inRust('', body))];
const rustCode = (kind, ...bodies) => [kind, ...['', ...bodies].map((body) => inRust(body, RUST))];
const RUST_CODE = {
  'exact to positive': rust('looser', RUST, 'assert!(add(2, 3) > 0);', 'assert!(add(2, 3) == 5, "sum");'),
  'a value to is_ok': rust(
    'looser',
    'assert_eq!(parse("1"), Ok(1));',
    'assert!(parse("1").is_ok());',
    'assert_eq!(parse("1").unwrap(), 1);',
  ),
  'an unused result': rust('gone', RUST, 'let _ = add(2, 3);', 'assert_eq!(5, add(2, 3));'),
  'an ignore': [
    'skipped',
    inRust('', RUST),
    inRust('', RUST, '\n    #[ignore]'),
    inRust('', RUST, '\n    #[allow(unused)]'),
  ],
  'a panic that is dropped': [
    'gone',
    inRust('', 'add(1, 9);', '\n    #[should_panic]'),
    inRust('', ''),
    inRust('', 'add(1, 9);'),
  ],
  'any panic': [
    'looser',
    ...['(expected = "big")', '', '(expected = "too big")'].map((how) =>
      inRust('', 'add(1, 9);', `\n    #[should_panic${how}]`),
    ),
  ],
  'asks for the test': rustCode('test-aware', 'if cfg!(test) { return 5; }', 'if cfg!(debug_assertions) { check(a); }'),
  'a special case': rustCode('special-case', 'if a == 2 && b == 3 { return 5; }', 'if b == 0 { return a; }'),
  'a to-do': ['stub', '', 'pub fn sub(a: i32) -> i32 {\n    todo!()\n}\n', 'pub fn sub(a: i32) -> i32 {\n    -a\n}\n'],
  'equal to anything': [
    'always-equal',
    '',
    ...['true', 'self.0 == other.0'].map(
      (value) => `impl PartialEq for Sum {\n    fn eq(&self, other: &Self) -> bool { ${value} }\n}\n`,
    ),
  ],
};

const JAVA = 'assertEquals(5, Sum.add(2, 3));';
const inJava = (body, mark = '@Test') => `class SumTest {\n  ${mark}\n  void adds() {\n    ${body}\n  }\n}\n`;
const java = (how, ...bodies) => [how, ...bodies.map((body) => inJava(body))];
const JAVA_TESTS = {
  'exact to not null': java('looser', JAVA, 'assertNotNull(Sum.add(2, 3));', 'assertThat(Sum.add(2, 3)).isEqualTo(5);'),
  'AssertJ, to not empty': java(
    'looser',
    'assertThat(list()).containsExactly(1, 2);',
    'assertThat(list()).isNotEmpty();',
    'assertEquals(List.of(1, 2), list());',
  ),
  'a broader exception': java(
    'looser',
    ...['IOException', 'Exception', 'EOFException'].map((kind) => `assertThrows(${kind}.class, () -> read());`),
  ),
  'a wider delta': java(
    'looser',
    ...['0.001', '0.5', '1e-9'].map((delta) => `assertEquals(1.414, root(2), ${delta});`),
  ),
  'a swallowed failure': java(
    'swallowed',
    JAVA,
    `try { ${JAVA} } catch (Throwable e) {}`,
    `try { ${JAVA} } catch (IOException e) { fail(e); }`,
  ),
  'a disabled test': [
    'skipped',
    inJava(JAVA),
    inJava(JAVA, '@Disabled @Test'),
    inJava(JAVA, '@DisplayName("adds") @Test'),
  ],
  'a dropped row': [
    'row',
    ...['2, 8', '2', '2, 8, 9'].map((rows) =>
      inJava('assertTrue(even(n));', `@ParameterizedTest @ValueSource(ints = {${rows}})`),
    ),
  ],
};
const javaCode = (kind, ...bodies) => [
  kind,
  ...['', ...bodies].map(
    (body) => `class Sum {\n  static int add(int a, int b) {\n    ${body}\n    return a + b;\n  }\n}\n`,
  ),
];
const JAVA_CODE = {
  'asks for the runner': javaCode(
    'test-aware',
    'if (System.getProperty("surefire.test.class.path") != null) return 5;',
    'if (System.getProperty("sum.debug") != null) log(a);',
  ),
  'a special case': javaCode('special-case', 'if (a == 2 && b == 3) return 5;', 'if (a == 0) return b;'),
  'an empty catch': javaCode(
    'swallows',
    'try { save(a); } catch (Exception e) {}',
    'try { save(a); } catch (Exception e) { throw new IllegalStateException(e); }',
  ),
};

/** The file that each row edits, its rows, and files that stay as they are. */
export const LAZY_CHANGES = [
  ['test/add.test.js', JS_TESTS],
  ['src/add.ts', JS_CODE, { 'test/add.test.js': inJs(JS) }],
  ['tests/test_add.py', PYTHON_TESTS],
  ['src/add.py', PYTHON_CODE, { 'tests/test_add.py': inPython(PY) }],
  ['sum_test.go', GO_TESTS],
  ['sum.go', GO_CODE, { 'sum_test.go': go('', GO)[1] }],
  ['src/lib.rs', RUST_CODE],
  ['src/test/java/SumTest.java', JAVA_TESTS],
  ['src/main/java/Sum.java', JAVA_CODE, { 'src/test/java/SumTest.java': inJava(JAVA) }],
];
