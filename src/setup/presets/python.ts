import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Install } from '../../core/generated/types.js';
import { dig } from '../../core/input/document.js';
import { parseToml } from '../../core/input/toml.js';
import { shellWord } from '../../core/text.js';
import type { Project } from '../project.js';
import { DJANGO_RUNNER } from '../runners.js';
import { type Recogniser, TEST_SUPPORT } from './preset.js';

const SIGN = /^(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|manage\.py|tox\.ini)$|(^|\/)test_[^/]*\.py$/;
const REQUIREMENTS = /^([\w.-]*requirements[\w.-]*|(requirements|tests?)\/[\w.-]*)\.txt$/;
const TEST_SETTINGS = /^(test_settings|tests?\/(\w+\/)?(test_)?settings(\/__init__)?)\.py$/;

/** The name under which a table of extras or groups lists what the tests need. */
const forTests = (table: unknown) => ['tests', 'test', 'testing', 'dev'].find((name) => dig(table, name));

/** A setting of tox's usual environment, without the lines that are for some environments only. */
function toxSetting({ read }: Project, name: string): string[] {
  const section = /^\[testenv\]\s*\n((?:(?!\[).*\r?\n?)*)/m.exec(read('tox.ini'))?.[1] ?? '';
  const value = new RegExp(`^${name} *=(.*(?:\\r?\\n[ \\t]+.*)*)`, 'm').exec(section)?.[1] ?? '';
  const lines = value.split('\n').map((line) =>
    line
      .replace(/\{tox(inidir|_root)\}\//, '')
      .replace(/#.*/, '')
      .trim(),
  );
  return lines.filter((line) => line !== '' && !/^[\w,!{}.-]+:\s|\{/.test(line));
}

/** Only wheels are taken, since building a source package runs its code. Undefined where gate knows no way. */
function installOf(project: Project, pyproject: unknown, venv: string): Install | undefined {
  const { files, read } = project;
  const inSetup = /extras_require[\s\S]*?\b(tests?|testing|dev)['"]? *[:=]/.exec(read('setup.py') + read('setup.cfg'));
  const extra =
    toxSetting(project, 'extras').join(',') ||
    (forTests(dig(pyproject, 'project', 'optional-dependencies')) ?? inSetup?.[1]);
  const group = forTests(dig(pyproject, 'dependency-groups'));
  const flag = (name: string, value: string | undefined) => (value ? ` ${name} ${shellWord(value)}` : '');
  if (files.includes('uv.lock') && venv === '.venv') {
    const sync = `uv sync --locked${flag('--extra', extra)}${flag('--group', group === 'dev' ? undefined : group)}`;
    // Some versions of uv won't build even the project itself under --no-build. The second command adds only that.
    return { files: ['**/{pyproject.toml,uv.lock}'], run: [`${sync} --no-build --no-install-workspace`, sync] };
  }
  if (
    (files.includes('poetry.lock') || (dig(pyproject, 'tool', 'poetry') && !dig(pyproject, 'project'))) &&
    venv === '.venv'
  ) {
    const settings =
      '-u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true POETRY_INSTALLER_ONLY_BINARY=:all:';
    const own = forTests(dig(pyproject, 'tool', 'poetry', 'group'));
    return {
      files: ['{pyproject.toml,poetry.lock}'],
      run: [`env ${settings} poetry install${flag('--with', own)}${flag('--extras', extra)}`],
    };
  }
  if (files.some((file) => /^(poetry|pdm|uv|Pipfile)\.lock$/.test(file))) return undefined;

  const lists = files.filter(
    (file) => REQUIREMENTS.test(file) && /requirements/.test(file) && !/doc|lint|prod|release/.test(file),
  );
  const ofTox = toxSetting(project, 'deps').map((line) => (/^-[rc]/.test(line) ? line : shellWord(line)));
  const isPackage = Boolean(dig(pyproject, 'project')) || files.includes('setup.py');
  if (lists.length === 0 && ofTox.length === 0 && !isPackage) return undefined;
  const wanted = [
    ...lists.map((list) => `-r ${shellWord(list)}`),
    ...ofTox,
    ...(isPackage ? [`-e .${extra ? `[${extra}]` : ''}`] : []),
    'pytest',
  ];
  const pip = `${venv}/bin/python -m pip install --only-binary :all:`;
  return {
    files: [
      ...lists,
      ...(isPackage ? ['{pyproject.toml,setup.py,setup.cfg}'] : []),
      ...(ofTox.length > 0 ? ['tox.ini'] : []),
    ],
    run: [
      `python3 -m venv ${venv}`,
      ...(group ? [`${pip} "pip>=25.1"`] : []),
      `${pip} ${wanted.join(' ')}${flag('--group', group)}`,
    ],
  };
}

/** Django's own runner makes the test database. A site has a manage.py, and a library has settings among its tests. */
function djangoTestOf({ files, read }: Project, hasSettings: boolean): string | undefined {
  const lists = files.filter((file) => REQUIREMENTS.test(file));
  const manifests = ['pyproject.toml', 'pytest.ini', 'setup.cfg', 'setup.py', 'tox.ini', ...lists].map(read);
  const mentions = (pattern: RegExp) => manifests.some((text) => pattern.test(text));
  if (mentions(/pytest.django|^\[(tool[.:])?pytest\b.*(\r?\n(?!\[).*)*DJANGO_SETTINGS_MODULE/m)) return undefined;
  const conftests = files.filter((file) => /(^|\/)conftest\.py$/.test(file));
  if (conftests.some((file) => /\bdjango\.setup\(/.test(read(file)))) return undefined;
  const managed = (file: string) => `${file} test --noinput${file.includes('/') ? ` ${dirname(file)}` : ''}`;
  if (files.includes('manage.py')) return managed('manage.py');
  const script = files.find((file) => /^(tests?\/)?run_?tests\.py$/.test(file) && DJANGO_RUNNER.test(read(file)));
  if (script) return script;
  const site = files.find((file) =>
    /^(?!tests?\/|(example|demo|sandbox)s?([_-][\w-]+|\d+|proj\w*|site|app)?\/)[\w-]+\/manage\.py$/.test(file),
  );
  if (site) return managed(site);
  // Django's runner would pass over the tests that are written for pytest.
  if (mentions(/(?<![\w-])pytest\b/) || !mentions(/django/i) || conftests.length > 0) return undefined;
  const manage = files.find((file) => /^tests?\/manage\.py$/.test(file));
  if (manage) return managed(manage);
  if (hasSettings) return '-m django test --noinput';
  const file = files.find((path) => TEST_SETTINGS.test(path) && /^INSTALLED_APPS\b/m.test(read(path)));
  return file && `-m django test --noinput --settings ${file.replace(/(\/__init__)?\.py$/, '').replaceAll('/', '.')}`;
}

function testCommandOf(project: Project, python: string): string {
  const variables = toxSetting(project, 'set_?env').flatMap(
    (line) => /^(DJANGO_\w+) *= *([\w.]+)$/.exec(line)?.slice(1).join('=') ?? [],
  );
  const hasSettings = variables.some((variable) => variable.startsWith('DJANGO_SETTINGS_MODULE='));
  const lock = project.read('uv.lock') + project.read('poetry.lock');
  const usual = lock === '' || /^name = "pytest"/m.test(lock) ? '-m pytest -q' : '-m unittest';
  const prefix = variables.length > 0 ? ['env', ...variables] : [];
  return [...prefix, python, djangoTestOf(project, hasSettings) ?? usual].join(' ');
}

export const python: Recogniser = (project) => {
  const { root, files, read } = project;
  if (!files.some((file) => SIGN.test(file))) return undefined;
  const pyproject = parseToml(read('pyproject.toml'));
  const present = ['.venv', 'venv'].find((folder) => existsSync(join(root, folder, 'pyvenv.cfg')));
  // A project that asks for nothing runs on the machine's own Python.
  const manifests = ['pyproject.toml', 'setup.py', 'setup.cfg', 'tox.ini'].map(read).join('\n');
  const needsVenv =
    /dependenc|_requires?\b|^deps *=/m.test(manifests) ||
    files.some((file) => /requirements.*\.txt$|^(uv|poetry)\.lock$|^src\//.test(file));
  const install = present || needsVenv ? installOf(project, pyproject, present ?? '.venv') : undefined;
  const venv = present ?? (install && '.venv');
  const program = venv ? `${venv}/bin/python` : 'python3';
  const test = testCommandOf(project, program);
  // The install writes it, and the package imports it.
  const versionFile = /^(?:build\.hooks\.vcs\.)?(?:version[-_]file|write_to) *= *["']([\w./-]+\.py)["']/m.exec(
    read('pyproject.toml'),
  )?.[1];
  return {
    kind: 'python',
    name: /-m (pytest|unittest)/.test(test) ? 'Python' : 'Django',
    install,
    test,
    checks: [
      ...(dig(pyproject, 'tool', 'mypy', 'files') ? [`${program} -m mypy`] : []),
      ...(dig(pyproject, 'tool', 'ruff') || files.some((file) => /^\.?ruff\.toml$/.test(file))
        ? [`${program} -m ruff check --no-fix`]
        : []),
    ],
    testPaths: ['**/{test,tests}/**', '**/{test_*,*_test,tests,conftest}.py', TEST_SUPPORT],
    extensions: ['py', 'pyi'],
    excluded: [
      '**/{conftest,setup,noxfile,pytest,runtests,run_tests,sitecustomize,manage}.py',
      '**/{pyproject.toml,setup.cfg,pytest.ini,tox.ini}',
    ],
    link: venv ? [venv, ...(versionFile && !files.includes(versionFile) ? [versionFile] : [])] : undefined,
    scratch: ['**/__pycache__/**', '.pytest_cache/**', ...(install ? ['**/*.egg-info'] : [])],
  };
};
