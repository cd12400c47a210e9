import { existsSync, readdirSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Note, note, refusal } from '../core/findings.js';
import { dig, isRecord } from '../core/input/document.js';
import { type FileEditor, readJsonObject } from '../system/file-editor.js';
import { findOnPath, textIfPresent } from '../system/files.js';
import type { Agent } from './agent.js';

const CALL = 'gate hook before-write';
const FROM_MAIN_CHECKOUT =
  'PATH="$(git rev-parse --path-format=absolute --git-common-dir)/../node_modules/.bin:$PATH" ';

const isOurs = (hook: unknown) => String(dig(hook, 'command')).includes(CALL);
const listAt = (value: unknown, ...keys: string[]): unknown[] => [dig(value, ...keys) ?? []].flat();

export function installAgentHook(root: string, agent: Agent, editor: FileEditor): Note[] {
  const { beforeToolEvent: event, manualStep } = agent;
  const file = join(root, agent.settingsFile);
  const settings = readJsonObject(file);
  if (!isRecord(dig(settings, 'hooks') ?? {}) || !Array.isArray(dig(settings, 'hooks', event) ?? [])) {
    throw refusal('usage', `hooks.${event} in ${file} is not a list`, {
      hint: 'correct it, then try again. It was left as it is.',
    });
  }
  const groups = listAt(settings, 'hooks', event);
  if (groups.some((group) => listAt(group, 'hooks').some(isOurs))) return [];

  const isLocal = existsSync(join(root, 'node_modules/.bin/gate'));
  // Only exit 2 blocks, so a missing or crashed gate must give that too.
  const command = `${isLocal ? FROM_MAIN_CHECKOUT : ''}${CALL} || exit 2`;
  const matcher = agent.writeTools.join('|');
  editor.editJson(file, ['hooks', event, groups.length], { matcher, hooks: [{ type: 'command', command }] });
  const notOnPath = {
    message: 'gate is not on PATH, so the hook will block every write',
    hint: 'install plangate globally.',
  };
  const steps = [isLocal || findOnPath('gate') ? undefined : notOnPath, manualStep];
  return steps.flatMap((step) => (step ? note('manual-step', step.message, { hint: step.hint }) : []));
}

export function uninstallAgentHook(root: string, agent: Agent, editor: FileEditor): void {
  const { beforeToolEvent: event } = agent;
  const file = join(root, agent.settingsFile);
  if (!textIfPresent(file)?.includes(CALL)) return;
  const groups = listAt(readJsonObject(file), 'hooks', event);
  for (const [index, group] of [...groups.entries()].reverse()) {
    const hooks = listAt(group, 'hooks');
    const kept = hooks.filter((hook) => !isOurs(hook));
    if (kept.length === hooks.length) continue;
    if (kept.length > 0) editor.editJson(file, ['hooks', event, index, 'hooks'], kept);
    else editor.editJson(file, ['hooks', event, index], undefined);
  }
  const isEmpty = (...keys: string[]) => Object.keys(dig(readJsonObject(file), ...keys) ?? [0]).length === 0;
  if (isEmpty('hooks', event)) editor.editJson(file, ['hooks', event], undefined);
  if (isEmpty('hooks')) editor.editJson(file, ['hooks'], undefined);
  if (isEmpty()) editor.remove(file);
  if (readdirSync(dirname(file)).length === 0) rmdirSync(dirname(file));
}
