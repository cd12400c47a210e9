// An agent adds a real package with each package manager, and the user's own store stays as it was.
import { homedir } from 'node:os';
import * as assert from 'uvu/assert';
import { accepted } from '../support/expect.js';
import { MENDED } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('adding a dependency under gate work');

const NODE = { 'package.json': '{ "name": "app", "dependencies": { "ms": "2.1.3" } }\n' };
const PYTHON = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["six"]\n';
const pom = (artifact) =>
  `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version><dependencies><dependency><groupId>${artifact}</groupId><artifactId>${artifact}</artifactId><version>1.4</version></dependency></dependencies></project>`;
const gradle = (artifact) =>
  `plugins { id 'java' }\nrepositories { mavenCentral() }\ndependencies { implementation '${artifact}:${artifact}:1.4' }\n`;

/** The files, how the user installs, and how the agent adds a package and shows that it is there. */
const MANAGERS = {
  npm: [NODE, 'npm install', 'npm install is-number@7 && node -e \'require("is-number"); require("ms")\''],
  pnpm: [NODE, 'pnpm install', 'pnpm add is-number@7 && node -e \'require("is-number"); require("ms")\''],
  yarn: [NODE, 'yarn install', 'yarn add is-number@7 && node -e \'require("is-number"); require("ms")\''],
  bun: [NODE, 'bun install', 'bun add is-number@7 && node -e \'require("is-number"); require("ms")\''],
  uv: [{ 'pyproject.toml': PYTHON }, 'uv sync', 'uv add idna && uv run python -c "import idna, six"'],
  poetry: [
    { 'pyproject.toml': `${PYTHON}[tool.poetry]\npackage-mode = false\n` },
    'poetry install',
    'poetry add idna && poetry install && poetry run python -c "import idna, six"',
  ],
  venv: [{}, 'python3 -m venv .venv', '.venv/bin/pip install idna && .venv/bin/python -c "import idna"'],
  cargo: [
    { 'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\n[dependencies]\nitoa = "1"\n', 'src/lib.rs': '' },
    'cargo fetch',
    'cargo add cfg-if@1 && cargo check',
  ],
  go: [
    { 'go.mod': 'module app\n\ngo 1.21\n' },
    'go get github.com/spf13/pflag@v1.0.5',
    'go get github.com/google/uuid@v1.6.0 && go list github.com/google/uuid github.com/spf13/pflag',
  ],
  mvn: [{ 'pom.xml': pom('commons-cli') }, 'mvn -q compile', `echo '${pom('commons-io')}' > pom.xml && mvn -q compile`],
  gradle: [
    { 'build.gradle': gradle('commons-cli'), 'settings.gradle': '', 'src/main/java/A.java': 'class A {}' },
    'gradle --no-daemon -q compileJava',
    `printf %s "${gradle('commons-io')}" > build.gradle && gradle --no-daemon -q compileJava`,
  ],
};

const STORES = 'find ~ -path ~/.local/state -prune -o -path ~/.cache/gate -prune -o -type f -printf "%p %s %T@\\n"';

for (const [manager, [files, install, add]] of Object.entries(MANAGERS)) {
  for (const hasLayers of [true, false]) {
    const needs = ['registry', 'bubblewrap', ...(manager === 'npm' ? [] : [manager])];
    const declare = manager === 'pnpm' && hasLayers ? test.needs : test.slow;
    declare(...needs)(`${manager}${hasLayers ? '' : ', in a sandbox without layers'}`, async (offline) => {
      const home = `-Duser.home=${offline.home}`;
      const scene = offline.online().with({
        RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${homedir()}/.rustup`,
        npm_config_cache: undefined,
        GOSUMDB: 'off',
        JAVA_TOOL_OPTIONS: home,
      });
      const ignored = 'node_modules\n.venv\ntarget\nbuild\n.gradle\n';
      const contract = { sandbox: 'required', paths: ['**'], link: ['node_modules', '.venv'] };
      scene.project({ contract, files: { ...files, '.gitignore': ignored } });
      accepted(await scene.exec('sh', '-c', install));
      scene.commit();
      if (!hasLayers) scene.program('bwrap', 'case "$*" in *--tmp-overlay*) exit 1 ;; esac; exec /usr/bin/bwrap "$@"');
      const before = (await scene.exec('sh', '-c', STORES)).stdout;
      const script = `${add} && git checkout -q . && printf %s '${MENDED}' > lib/add.sh`;
      accepted(await scene.exec('gate', 'work', 'Make add add', '--file', 'lib/add.sh', '--', 'sh', '-c', script));
      assert.is((await scene.exec('sh', '-c', STORES)).stdout, before);
    });
  }
}

test.run();
