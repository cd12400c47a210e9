// The real Gitea, with SQLite, and the action run by the real `act`. See test/forge for the namespace that they run in.
import { execFileSync, spawn } from 'node:child_process';
import { chmodSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { act as runAction } from './action.js';
import { blockOf } from './docs.js';
import { accepted } from './expect.js';
import { PROJECT } from './scene.js';

export const SITE = 'http://127.0.0.1:3000';
const PASSWORD = 'only-for-this-test';
const REPOSITORY = 'owner/app';

const settingsIn = (folder) => `WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
ROOT_URL = ${SITE}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`;

export class Gitea {
  tokens = {};

  constructor(scene) {
    this.scene = scene;
    this.folder = join(scene.openToOthers().top, 'gitea');
  }

  /** Gitea does not run as root. */
  command(...args) {
    const asOther = process.getuid() === 0 ? ['setpriv', '--reuid=nobody', '--regid=nogroup', '--clear-groups'] : [];
    const [program, ...rest] = [...asOther, 'gitea', '--config', join(this.folder, 'app.ini'), ...args];
    return [program, rest, { cwd: this.folder, env: { ...this.scene.env, HOME: this.folder, TMPDIR: this.folder } }];
  }

  /** With the scene's repository on it, gate's pre-receive hook, and its status required on main. */
  async start() {
    const { scene, folder } = this;
    scene.write({ 'app.ini': settingsIn(folder) }, folder);
    if (process.getuid() === 0) execFileSync('chown', ['-R', 'nobody:', folder]);
    execFileSync(...this.command('migrate'));
    const users = ['owner', 'agent', 'lead', 'reader', 'ci'];
    for (const name of users) {
      const account = ['--username', name, '--password', PASSWORD, '--email', `${name}@example.com`];
      const flags = ['--must-change-password=false', '--access-token'];
      const printed = execFileSync(...this.command('admin', 'user', 'create', ...account, ...flags));
      [this.tokens[name]] = /[\da-f]{40}/.exec(printed);
    }
    const [program, args, options] = this.command('web');
    const server = spawn(program, args, { ...options, stdio: 'ignore' });
    scene.cleanups.push(() => server.kill('SIGKILL'));
    await this.eventually(() =>
      fetch(`${SITE}/api/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );

    await this.expect('owner', 'POST', '/user/repos', { name: 'app', default_branch: 'main' });
    for (const name of users.slice(1))
      await this.expect('owner', 'PUT', `collaborators/${name}`, { permission: name === 'reader' ? 'read' : 'write' });
    scene.git('remote', 'add', 'origin', `${SITE.replace('//', `//agent:${this.tokens.agent}@`)}/${REPOSITORY}.git`);
    scene.git('push', '-q', 'origin', 'main');
    const hook = join(folder, `data/gitea-repositories/${REPOSITORY}.git/hooks/pre-receive.d/plangate`);
    cpSync(join(PROJECT, 'hooks/pre-receive'), hook);
    chmodSync(hook, 0o755);
    const protection = { rule_name: 'main', enable_status_check: true, status_check_contexts: ['plangate/main'] };
    await this.expect('owner', 'POST', 'branch_protections', protection);
    return this;
  }

  /** A path with no leading slash is the repository's. */
  async call(user, method, path, body) {
    const response = await fetch(`${SITE}/api/v1${path.startsWith('/') ? path : `/repos/${REPOSITORY}/${path}`}`, {
      method,
      headers: { authorization: `token ${this.tokens[user]}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, body: text ? JSON.parse(text) : undefined };
  }

  async expect(...request) {
    const { status, body } = await this.call(...request);
    if (status >= 300) throw new Error(`${request.slice(1, 3).join(' ')}: ${status} ${JSON.stringify(body)}`);
    return body;
  }

  /** Gitea does much of its work in queues. */
  async eventually(attempt) {
    for (let tries = 0; tries < 600; tries++) {
      const result = await attempt();
      if (result) return result;
      await sleep(200);
    }
    throw new Error(`gave up waiting for ${attempt}`);
  }

  async open(branch) {
    const pull = { head: branch, base: 'main', title: branch };
    return this.eventually(async () => (await this.call('agent', 'POST', 'pulls', pull)).body.number);
  }

  /** Once the forge has noticed the last push. */
  pull(number) {
    return this.eventually(async () => {
      const pull = await this.expect('ci', 'GET', `pulls/${number}`);
      const [known] = this.scene.git('ls-remote', 'origin', `refs/pull/${number}/head`).split('\t');
      return pull.mergeable && known === this.scene.git('rev-parse', `origin/${pull.head.ref}`) && pull;
    });
  }

  async review(number, user, event = 'APPROVED') {
    const commit_id = (await this.pull(number)).head.sha;
    return (await this.expect(user, 'POST', `pulls/${number}/reviews`, { event, body: 'Read', commit_id })).id;
  }

  /** Gives the forge's answer, which is 200 for a merge. */
  merge(number, Do = 'merge') {
    return this.eventually(async () => {
      const answer = await this.call('lead', 'POST', `pulls/${number}/merge`, { Do });
      return !/try again later/i.test(answer.body?.message ?? '') && answer;
    });
  }

  /** Runs the manual's workflow in a fresh clone. Gives what it printed, and the status that the forge now shows. */
  async check(number, event = 'pull_request', { throughAct = true } = {}) {
    const { scene } = this;
    const pull = await this.pull(number);
    const runner = scene.at(`../runner-${process.hrtime.bigint()}`);
    scene.git('clone', '-q', `${SITE}/${REPOSITORY}.git`, runner.dir);
    runner.git('checkout', '-q', '--detach', pull.head.sha);
    const payload = scene.input({ action: event === 'pull_request' ? 'synchronize' : 'submitted', pull_request: pull });
    const forge = { GITHUB_API_URL: `${SITE}/api/v1`, GITHUB_SERVER_URL: SITE, GITHUB_REPOSITORY: REPOSITORY };
    const result = await (throughAct
      ? this.act(runner, event, payload, forge)
      : this.script(runner, event, pull, forge));
    const { statuses } = await this.expect('ci', 'GET', `commits/${pull.head.sha}/status`);
    return { ...result, status: statuses?.find(({ context }) => context === 'plangate/main')?.status };
  }

  act(runner, event, payload, forge) {
    const { scene } = this;
    const local = { 'OWNER/plangate@COMMIT': this.actionFolder(), 'actions/setup-node@v4': join(scene.top, 'nothing') };
    const nothing =
      'name: Node is here\ninputs: { node-version: {} }\nruns: { using: composite, steps: [{ run: node -v, shell: sh }] }\n';
    scene.write({ 'nothing/action.yml': nothing, 'workflow.yml': blockOf('docs/how-to/ci.md', 'statuses') }, scene.top);
    return runner
      .online()
      .with({ ACT_DISABLE_VERSION_CHECK: '1', npm_config_offline: 'true' })
      .exec(
        'act',
        ...[event, '-e', payload, '-W', join(scene.top, 'workflow.yml'), '-P', 'ubuntu-latest=-self-hosted'],
        ...['--no-cache-server', '--artifact-server-addr', '127.0.0.1', '--cache-server-addr', '127.0.0.1'],
        ...['--container-daemon-socket', '-', '-s', `GITHUB_TOKEN=${this.tokens.ci}`],
        ...Object.entries(local).flatMap(([name, folder]) => ['--local-repository', `${name}=${folder}`]),
        ...Object.entries(forge).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
      );
  }

  /** Only the action's last step, which spares the install and the build. */
  script(runner, event, pull, forge) {
    const inputs = { rerun: 'true', comment: 'true', status: 'true', token: this.tokens.ci };
    return runAction(runner.with(forge), event, pull, inputs);
  }

  /** The tracked files, as a runner would download them. */
  actionFolder() {
    const folder = join(this.scene.top, 'action');
    if (!this.scene.has(folder))
      for (const path of [
        'action.yml',
        'package.json',
        'package-lock.json',
        'tsconfig.json',
        'hooks',
        'schemas',
        'scripts',
        'src',
      ])
        cpSync(join(PROJECT, path), join(folder, path), { recursive: true });
    return folder;
  }

  /** The pull request's page, as Chromium shows it. */
  async page(number) {
    const { GATE_TEST_SCREENSHOT: file } = process.env;
    const flags = ['--headless', '--no-sandbox', '--disable-gpu', '--no-first-run', '--disable-background-networking'];
    const browse = (...more) => this.scene.exec('chromium', ...flags, ...more, `${SITE}/${REPOSITORY}/pulls/${number}`);
    if (file) accepted(await browse(`--screenshot=${file}`, '--window-size=1200,1500'));
    return (await browse('--dump-dom')).stdout;
  }
}
