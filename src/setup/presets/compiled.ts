import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Recogniser, TEST_SUPPORT } from './preset.js';

export const go: Recogniser = ({ root, files }) => {
  if (!files.includes('go.mod')) return undefined;
  const isVendored = files.includes('vendor/modules.txt') || existsSync(join(root, 'vendor'));
  return {
    kind: 'go',
    name: 'Go',
    install: isVendored ? undefined : { files: ['**/go.{mod,sum}'], run: ['go mod download'] },
    test: 'go test ./...',
    checks: ['go vet ./...'],
    testPaths: ['**/*_test.go', TEST_SUPPORT],
    extensions: ['go'],
    link: isVendored && !files.includes('vendor/modules.txt') ? ['vendor'] : undefined,
    excluded: ['**/go.{mod,sum,work}'],
  };
};

export const rust: Recogniser = ({ files, read }) => {
  if (!files.includes('Cargo.toml')) return undefined;
  return {
    kind: 'rust',
    name: 'Rust',
    install: {
      files: ['**/Cargo.{toml,lock}'],
      run: [`cargo fetch${files.includes('Cargo.lock') ? ' --locked' : ''}`],
    },
    test: `cargo test --offline${/^\[workspace[\].]/m.test(read('Cargo.toml')) ? ' --workspace' : ''}`,
    testPaths: ['**/tests/**', TEST_SUPPORT],
    extensions: ['rs'],
    excluded: ['**/Cargo.{toml,lock}', '**/build.rs'],
    // A library often has no lockfile in git, and cargo then writes one.
    scratch: ['target', 'Cargo.lock'],
  };
};

export const cmake: Recogniser = ({ files }) =>
  files.includes('CMakeLists.txt')
    ? {
        kind: 'cmake',
        name: 'CMake',
        test: 'ctest --build-and-test . build --build-generator "Unix Makefiles" --test-command ctest --output-on-failure --no-tests=error',
        testPaths: ['**/{test,tests}/**', '**/{test_*,*_test}.*', TEST_SUPPORT],
        extensions: ['c', 'cc', 'cpp', 'cxx', 'h', 'hh', 'hpp'],
        excluded: ['**/CMakeLists.txt', '**/*.cmake'],
        scratch: ['build'],
      }
    : undefined;

const JVM = {
  kind: 'jvm',
  testPaths: ['**/src/{test,testFixtures}/**', '**/testdata/**'],
  extensions: ['java', 'kt', 'groovy', 'scala'],
};

export const maven: Recogniser = ({ files }) => {
  if (!files.includes('pom.xml')) return undefined;
  // Surefire fetches a part of itself only once it has a test class to run. So it gets them all, and no method.
  const mvn = files.includes('mvnw') && files.includes('.mvn/wrapper/maven-wrapper.properties') ? './mvnw' : 'mvn';
  const noTest = '-Dtest=*#none -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false';
  return {
    ...JVM,
    name: 'Maven',
    install: { files: ['**/pom.xml'], run: [`${mvn} --batch-mode --quiet test clean ${noTest}`] },
    test: `${mvn} --batch-mode --offline test`,
    excluded: ['**/pom.xml'],
    scratch: ['**/target'],
  };
};

export const gradle: Recogniser = ({ files }) => {
  // A project with both builds has one suite.
  if (files.includes('pom.xml') || !files.some((file) => /^(build|settings)\.gradle(\.kts)?$/.test(file)))
    return undefined;
  return {
    ...JVM,
    name: 'Gradle',
    test: `${files.includes('gradlew') ? './gradlew' : 'gradle'} test`,
    excluded: ['**/*.gradle{,.kts}', '**/gradle.properties', 'gradle', 'buildSrc'],
    scratch: ['**/build', '**/.gradle', '**/.kotlin'],
    // Gradle fetches itself and its dependencies while it builds, into a cache that it must be able to write.
    network: true,
  };
};
