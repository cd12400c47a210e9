import { spawn, spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { accepted } from './expect.js';
import { ADD_TEST, BROKEN, plan, TEST } from './sample.js';

export const PROJECT = resolve(import.meta.dirname, '../..');
export const GATE = join(PROJECT, 'dist/gate.cjs');

export function makeSigner(name) {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const key = publicKey.export({ type: 'spki', format: 'der' }).toString('base64');
  return { privateKey, publicKey, entry: { name, key }, pem: privateKey.export({ type: 'pkcs8', format: 'pem' }) };
}

/** A sealed home, key, temporary folder and repository. Nothing of the machine's own settings gets in. */
export class Scene {
  top = realpathSync(mkdtempSync(join(tmpdir(), 'gate-test-')));
  home = join(this.top, 'home');
  dir = join(this.top, 'project');
  signer = makeSigner('tester');
  cleanups = [];
  env = {
    PATH: `${this.top}/bin:${process.env.PATH}`,
    HOME: this.home,
    TMPDIR: join(this.top, 'tmp'),
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
  };

  constructor() {
    mkdirSync(this.env.TMPDIR);
    this.program('gate', `exec '${process.execPath}' '${GATE}' "$@"`);
    this.write({ '.gitconfig': '[user]\nname = Tester\nemail = tester@example.com\n[gc]\nauto = 0\n' }, this.home);
    this.write({ '.config/gate/key.pem': this.signer.pem }, this.home, 0o600);
  }

  /** A repository on main with these files and nothing else. */
  repository(files, ...initFlags) {
    mkdirSync(this.dir, { recursive: true });
    this.git('init', '-q', '-b', 'main', ...initFlags);
    if (files) this.commit(files);
    return this;
  }

  /** The sample project: `add` is broken, its test fails, and a policy lets a plan mend it. */
  project({ contract, policy, files, init = [] } = {}) {
    const defaults = {
      paths: ['lib/**', 'spec/**'],
      tests: [TEST],
      edits: ['content', 'replace', 'delete', 'open'],
      sandbox: 'off',
    };
    this.policy = {
      version: 1,
      signers: [this.signer.entry],
      contracts: { default: { ...defaults, ...contract } },
      ...policy,
    };
    const sample = { 'lib/add.sh': BROKEN, 'spec/add.sh': ADD_TEST, 'NOTES.txt': 'notes\n' };
    return this.repository({ ...sample, '.gaterc.json': JSON.stringify(this.policy), ...files }, ...init);
  }

  withRemote() {
    this.remote = join(this.top, 'remote.git');
    this.git('clone', '-q', '--bare', this.dir, this.remote);
    this.git('remote', 'add', 'origin', this.remote);
    this.git('fetch', '-q', 'origin');
    return this;
  }

  /** The same scene, seen from another folder. */
  at(dir) {
    return Object.create(this, { dir: { value: resolve(this.dir, dir) } });
  }

  /** The same scene, with more variables. Undefined removes one. */
  with(variables) {
    return Object.create(this, { env: { value: { ...this.env, ...variables } } });
  }

  /** With this machine's npm settings and cache, for installing packages. */
  online() {
    const own = Object.entries(process.env).filter(([name]) =>
      /proxy$|^NODE_EXTRA_CA|^(SSL|PIP)_CERT|_CA_BUNDLE$|^PIP_INDEX|^npm_config_(registry|cafile)$/i.test(name),
    );
    const { npm_config_userconfig = join(homedir(), '.npmrc'), npm_config_cache = join(homedir(), '.npm') } =
      process.env;
    const quiet = { npm_config_audit: 'false', npm_config_fund: 'false', npm_config_prefer_offline: 'true' };
    return this.with({ ...Object.fromEntries(own), npm_config_userconfig, npm_config_cache, ...quiet });
  }

  /** For a program that runs as another user. */
  openToOthers() {
    chmodSync(this.top, 0o755);
    return this;
  }

  /** From now on, root's commands run as nobody. */
  becomeOrdinaryUser() {
    if (process.getuid() !== 0) return;
    spawnSync('chown', ['-R', '-h', 'nobody:', this.top]);
    this.user = { uid: 65_534, gid: 65_534 };
  }

  /** Puts BusyBox's tools first on PATH. */
  useBusyBox() {
    spawnSync('busybox', ['--install', '-s', join(this.top, 'bin')]);
    return this;
  }

  /** Puts the newest LTS of Node first on PATH. */
  useNewerNode() {
    const node = spawnSync('node24', ['-p', 'process.execPath'], { encoding: 'utf8' }).stdout.trim();
    symlinkSync(node, join(this.top, 'bin/node'));
  }

  program(name, script) {
    this.write({ [`bin/${name}`]: `#!/bin/sh\n${script}\n` }, this.top, 0o755);
  }

  /** Null deletes. */
  write(files, folder = this.dir, mode = undefined) {
    for (const [path, content] of Object.entries(files)) {
      const file = join(folder, path);
      mkdirSync(dirname(file), { recursive: true });
      if (content === null) rmSync(file, { recursive: true });
      else writeFileSync(file, content, { mode });
    }
    return this;
  }

  read(path) {
    return readFileSync(resolve(this.dir, path), 'utf8');
  }

  has(path) {
    return existsSync(resolve(this.dir, path));
  }

  /** Saves a value outside the repository, and gives the file. */
  input(value) {
    const name = `input-${process.hrtime.bigint()}.json`;
    this.write(
      { [name]: typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value) },
      this.top,
    );
    return join(this.top, name);
  }

  /** Sets the scene: no hooks run, and a failure throws. */
  git(...args) {
    return this.gitWithInput(undefined, ...args);
  }

  gitWithInput(input, ...args) {
    const settings = ['-c', 'core.hooksPath=/dev/null', '-c', 'protocol.file.allow=always'];
    const { status, stdout, stderr } = spawnSync('git', [...settings, ...args], {
      cwd: this.dir,
      env: this.env,
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    if (status !== 0) throw new Error(`git ${args.join(' ')}: ${stderr}`);
    return stdout.trimEnd();
  }

  commit(files = {}, message = 'Edit') {
    this.write(files);
    this.git('add', '--all');
    this.git('commit', '-q', '--allow-empty', '-m', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** Does something on a branch, made if need be, and comes back to main. */
  async onBranch(branch, work) {
    this.git('switch', '-q', ...(this.git('branch', '--list', branch) ? [] : ['-c']), branch);
    const result = await work();
    this.git('switch', '-q', 'main');
    return result;
  }

  editPolicy(edit) {
    edit(this.policy, this.policy.contracts.default);
    return this.commit({ '.gaterc.json': JSON.stringify(this.policy) });
  }

  launch(program, args, { input, detached } = {}) {
    const child = spawn(program, args, {
      cwd: this.dir,
      env: this.env,
      detached,
      ...this.user,
      timeout: 480_000,
      killSignal: 'SIGKILL',
    });
    const printed = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr']) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        printed[stream] += text;
      });
    }
    child.stdin.on('error', () => {}).end(input);
    const ended = new Promise((done, fail) => {
      child.on('error', fail).on('close', (exit) => done({ exit, ...printed, text: printed.stdout + printed.stderr }));
    });
    return { child, ended };
  }

  /** Any program, as a user runs it: `git` with its hooks, `gate` with its text. */
  exec(program, ...args) {
    return this.launch(program, args).ended;
  }

  async gate(...args) {
    return withJson(await this.launch(process.execPath, [GATE, ...args, '--json']).ended);
  }

  run(value = plan(), ...flags) {
    return this.gate('run', '--plan', this.input(value), '--name', 'add', ...flags);
  }

  /** An accepted change on agent/add. */
  async change(value = plan(), ...flags) {
    return accepted(await this.run(value, ...flags));
  }

  /** An open plan on agent/add. Gives the scene from its worktree. */
  async start(...paths) {
    const files = paths.length > 0 ? paths : ['lib/add.sh'];
    return this.at(accepted(await this.gate('start', 'Make add add', '--name', 'add', '--file', ...files)).worktree);
  }

  verify(...flags) {
    return this.gate('verify', 'agent/add', ...flags);
  }

  /** Everything that a refusal or an interrupt must leave as it was. */
  state() {
    const views = [
      ['for-each-ref'],
      ['worktree', 'list'],
      ['stash', 'list'],
      ['ls-files', '--stage'],
      ['diff'],
      ['status', '--short', '-uall'],
      ['config', '--local', '--list'],
    ];
    const own = this.has('.git/gate') ? readdirSync(join(this.dir, '.git/gate')) : [];
    return [...views.map((args) => this.git(...args)), `gate: ${own}`, `tmp: ${readdirSync(this.env.TMPDIR)}`].join(
      '\n',
    );
  }

  dispose() {
    for (const cleanup of this.cleanups) cleanup();
    spawnSync('chmod', ['-R', 'u+rwX', this.top]);
    rmSync(this.top, { recursive: true, force: true, maxRetries: 5 });
  }
}

export function withJson(result) {
  try {
    return { ...result, json: JSON.parse(result.stdout) };
  } catch {
    throw new Error(`no JSON on standard output (exit ${result.exit}):\n${result.text}`);
  }
}
