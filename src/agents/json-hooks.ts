import { readdirSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { refusal } from '../core/findings.js';
import { dig, isRecord } from '../core/input/document.js';
import { type FileEditor, readJsonObject } from '../system/file-editor.js';
import { textIfPresent } from '../system/files.js';
import type { HookFormat } from './agent.js';

// Claude Code, Codex and Gemini CLI keep hooks in the same shape, under their own names for the events.

export interface Events {
  sessionStart: string;
  beforeTool: string;
  stop: string;
}

export interface HookGroup {
  matcher?: string;
  hooks: [{ type: 'command'; command: string }];
}

const OURS = /gate hook (before-write|session-start|stop)\b/;
const isOurs = (hook: unknown) => OURS.test(String(dig(hook, 'command')));
const listAt = (value: unknown, ...keys: string[]): unknown[] => [dig(value, ...keys) ?? []].flat();

/** Exit 2 blocks. A missing or crashed gate must block a write, and must never keep an agent from stopping. */
export function hookGroups(events: Events, writeTools: string[], gate: string): Record<string, [HookGroup]> {
  const calling = (call: string): HookGroup => ({ hooks: [{ type: 'command', command: `${gate} hook ${call}` }] });
  return {
    [events.beforeTool]: [{ matcher: writeTools.join('|'), ...calling('before-write || exit 2') }],
    [events.sessionStart]: [calling('session-start || exit 1')],
    [events.stop]: [calling('stop || exit 1')],
  };
}

export function jsonHooks(events: Events, writeTools: string[]): HookFormat {
  return {
    install(file, gate, editor) {
      const settings = readJsonObject(file);
      const wanted = Object.entries(hookGroups(events, writeTools, gate));
      for (const [event] of wanted) requireList(settings, event, file);
      const missing = wanted.filter(
        ([event]) => !listAt(settings, 'hooks', event).some((group) => listAt(group, 'hooks').some(isOurs)),
      );
      for (const [event, [group]] of missing)
        editor.editJson(file, ['hooks', event, listAt(settings, 'hooks', event).length], group);
      return missing.length > 0;
    },
    uninstall(file, editor) {
      if (!OURS.test(textIfPresent(file) ?? '')) return;
      const isEmpty = (...keys: string[]) => Object.keys(dig(readJsonObject(file), ...keys) ?? [0]).length === 0;
      for (const event of Object.values(events).reverse()) {
        if (takeOut(file, event, editor) && isEmpty('hooks', event)) editor.editJson(file, ['hooks', event], undefined);
      }
      if (isEmpty('hooks')) editor.editJson(file, ['hooks'], undefined);
      if (isEmpty()) editor.remove(file);
      if (readdirSync(dirname(file)).length === 0) rmdirSync(dirname(file));
    },
  };
}

function requireList(settings: unknown, event: string, file: string): void {
  if (isRecord(dig(settings, 'hooks') ?? {}) && Array.isArray(dig(settings, 'hooks', event) ?? [])) return;
  throw refusal('usage', `hooks.${event} in ${file} is not a list`, {
    hint: 'correct it, then try again. It was left as it is.',
  });
}

function takeOut(file: string, event: string, editor: FileEditor): boolean {
  const groups = [...listAt(readJsonObject(file), 'hooks', event).entries()];
  const withOurs = groups.filter(([, group]) => listAt(group, 'hooks').some(isOurs));
  for (const [index, group] of withOurs.reverse()) {
    const kept = listAt(group, 'hooks').filter((hook) => !isOurs(hook));
    if (kept.length > 0) editor.editJson(file, ['hooks', event, index, 'hooks'], kept);
    else editor.editJson(file, ['hooks', event, index], undefined);
  }
  return withOurs.length > 0;
}
