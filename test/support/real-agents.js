// The real coding agents, each with a throwaway home, dummy keys, and no network but a loopback with a scripted model.
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { agentProgram } from './packages.js';
import { PORT } from './scripted-model.js';

const MODEL = `http://127.0.0.1:${PORT}`;

/** `command` runs it without a terminal, where its flags stand for a person who answers yes. */
export const AGENTS = {
  claude: {
    command: ['claude', '-p', '--permission-mode', 'acceptEdits', '--allowedTools', 'Bash,mcp__gate'],
    env: { ANTHROPIC_BASE_URL: MODEL, ANTHROPIC_API_KEY: 'dummy' },
  },
  codex: {
    command: ['codex', 'exec'],
    env: { OPENAI_API_KEY: 'dummy' },
    home: {
      '.codex/config.toml': `model = "gpt-5.5"\nmodel_provider = "script"\n[model_providers.script]\nname = "script"\nbase_url = "${MODEL}/v1"\nenv_key = "OPENAI_API_KEY"\n`,
    },
  },
  gemini: {
    command: ['gemini', '--yolo'],
    env: { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: MODEL },
    home: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        model: { name: 'gemini-2.5-pro' },
      }),
    },
  },
  opencode: {
    command: ['opencode', 'run'],
    home: {
      '.config/opencode/opencode.json': JSON.stringify({
        model: 'script/m',
        provider: {
          script: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${MODEL}/v1`, apiKey: 'dummy' },
            models: { m: {} },
          },
        },
      }),
      ...asIfFetched('.config/opencode'),
    },
  },
};

/** opencode waits a minute for a package that only a plugin's author needs. */
export function asIfFetched(folder) {
  const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } };
  return { [`${folder}/package-lock.json`]: JSON.stringify(lock), [`${folder}/node_modules/.keep`]: '' };
}

export function withAgent(scene, name) {
  symlinkSync(agentProgram(name), join(scene.top, 'bin', name));
  scene.write(AGENTS[name].home ?? {}, scene.home);
  Object.assign(scene.env, AGENTS[name].env, { TERM: 'xterm-256color' });
  return scene;
}

/** The command that serves `steps` while `command` runs. Root becomes an ordinary user, for whom sandboxes can nest. */
export function besideModel(scene, steps, command) {
  const script = scene.input(steps);
  scene.write({ 'transcript.jsonl': '' }, scene.top);
  const model = [
    process.execPath,
    join(import.meta.dirname, 'scripted-model.js'),
    script,
    join(scene.top, 'transcript.jsonl'),
  ];
  const offline = ['bwrap', '--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', ...model, ...command];
  if (process.getuid() !== 0) return offline;
  execFileSync('chown', ['-R', '-h', 'nobody:', scene.top]);
  return ['setpriv', '--reuid=nobody', '--regid=nogroup', '--clear-groups', ...offline];
}

/** `heard` is the whole conversation, as the model last saw it. */
export async function withModel(scene, steps, command) {
  const [program, ...args] = besideModel(scene, steps, command);
  const result = await scene.launch(program, args).ended;
  if (process.getuid() === 0) execFileSync('chown', ['-R', '-h', 'root:', scene.top]);
  const turns = scene.read(join(scene.top, 'transcript.jsonl')).split('\n').filter(Boolean);
  return { ...result, turns, heard: turns.at(-1) ?? '' };
}
