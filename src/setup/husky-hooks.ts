import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import installHusky from 'husky';
import { dig, isRecord } from '../core/document.js';
import { type Note, note, refusal } from '../core/findings.js';
import { shellWord } from '../core/text.js';
import { git } from '../git/process.js';
import type { Repository } from '../git/repository.js';
import { listWorktrees } from '../git/worktrees.js';
import { ifPresent } from '../system/files.js';
import { type FileEditor, readJsonObject } from './file-editor.js';
import { armWorktree, FINDER, GATE_HOOKS, isShim, writeShim } from './shims.js';

const GATE_LINE = /^.* # plangate\r?(\n|$)/gm;
const LOAD = `. "$(dirname "$0")/${FINDER}"`;

/** What the gate added that was not there, so that `uninstall` takes out that much and no more. */
const ADDED = 'gate.added';

export interface HuskyProject {
  repository: Repository;
  root: string;
  /** From the root, such as `.husky`. */
  folder: string;
  editor: FileEditor;
}

/** `switchedOff` are the hooks in git's own folder, which stop running once husky is on. */
export async function installHuskyHooks(project: HuskyProject, switchedOff: string[]): Promise<Note[]> {
  const { repository, root, folder, editor } = project;
  const notes = await wireIntoNpmInstall(project);
  if ((await repository.setting('core.hookspath')) === undefined) await remember(repository, 'hooksPath');
  activate(root, folder);

  writeShim(editor, join(root, folder), FINDER);
  for (const name of new Set([...GATE_HOOKS, 'post-checkout', ...switchedOff])) {
    editor.editLines(join(root, folder, name), (script) => {
      const calls = [
        GATE_HOOKS.includes(name) && `plangate ${name}`,
        name === 'post-checkout' && `[ -e ${shellWord(`${folder}/_/pre-commit`)} ] || plangate post-checkout`,
        (switchedOff.includes(name) || script.includes('plangate_earlier')) && `plangate_earlier ${name} "$@"`,
      ];
      // First, because a later line never runs if the script has an `exit` or `exec`.
      const line = `${[LOAD, ...calls].filter(Boolean).join('; ')} # plangate\n`;
      return script.replace(GATE_LINE, '').replace(/^(#!.*\r?\n)?/, (shebang) => shebang + line);
    });
  }
  for (const { path, present } of await listWorktrees(repository)) {
    if (present) armWorktree(path, `${folder}/_`, editor);
  }
  return notes;
}

function activate(root: string, folder: string): void {
  const cwd = process.cwd();
  process.chdir(root);
  try {
    const complaint = installHusky(folder);
    if (complaint)
      throw refusal('hooks-inactive', `husky installed nothing: ${complaint}`, {
        hint: 'unset HUSKY, or run `gate install --hooks git`.',
      });
  } finally {
    process.chdir(cwd);
  }
}

async function wireIntoNpmInstall({ repository, root, folder, editor }: HuskyProject): Promise<Note[]> {
  const file = join(root, 'package.json');
  const manifest = folder === '.husky' ? readJsonObject(file) : undefined;
  if (!manifest) return [];
  const declares = (name: string) => ['devDependencies', 'dependencies'].some((list) => dig(manifest, list, name));
  if (!/husky/.test(JSON.stringify(manifest.scripts ?? {}))) {
    const prepare = dig(manifest, 'scripts', 'prepare');
    editor.editJson(file, ['scripts', 'prepare'], prepare ? `husky && ${prepare}` : 'husky');
    await remember(repository, 'prepare');
  }
  const notes: Note[] = [];
  if (!declares('husky') && !existsSync(join(root, 'node_modules/.bin/husky'))) {
    editor.editJson(file, ['devDependencies', 'husky'], '^9.1.7');
    await remember(repository, 'husky');
    notes.push(
      note('manual-step', 'husky was added to devDependencies', {
        hint: 'install your dependencies, so that the lockfile has it.',
      }),
    );
  }
  if (!declares('plangate')) {
    notes.push(
      note('manual-step', "teammates' hooks will block until they have gate", {
        hint: 'add plangate as a dev dependency, or have them install it globally.',
      }),
    );
  }
  return notes;
}

async function remember(repository: Repository, addition: string): Promise<void> {
  if (!(await repository.config()).get(ADDED)?.includes(addition))
    await git(repository, ['config', '--add', ADDED, addition]);
}

export async function uninstallHuskyHooks({ repository, root, folder, editor }: HuskyProject): Promise<void> {
  const scripts = join(root, folder);
  for (const entry of ifPresent(() => readdirSync(scripts, { withFileTypes: true })) ?? []) {
    if (entry.isFile() && /^[a-z-]+$/.test(entry.name))
      editor.editLines(join(scripts, entry.name), (script) => script.replace(GATE_LINE, ''));
  }
  editor.remove(join(scripts, FINDER));

  const added = (await repository.config()).get(ADDED) ?? [];
  const isUnused = (ifPresent(() => readdirSync(scripts)) ?? []).every((name) => name === '_');
  const removesHusky = isUnused && added.includes('hooksPath');
  for (const { path } of await listWorktrees(repository)) {
    if (!removesHusky && !isShim(join(path, folder, '_/pre-commit'))) continue;
    rmSync(join(path, folder, '_'), { recursive: true, force: true });
    if (ifPresent(() => readdirSync(join(path, folder)))?.length === 0) rmdirSync(join(path, folder));
  }
  if (removesHusky && (await repository.setting('core.hookspath')) === `${folder}/_`) {
    await git(repository, ['config', '--unset', 'core.hooksPath']);
  }
  if (isUnused) unwire(join(root, 'package.json'), added, editor);
  if (added.length > 0) await git(repository, ['config', '--unset-all', ADDED]);
}

function unwire(file: string, added: string[], editor: FileEditor): void {
  const manifest = added.length > 0 ? readJsonObject(file) : undefined;
  const set = (list: string, name: string, value?: string) => {
    const entries = dig(manifest, list);
    if (!isRecord(entries) || !(name in entries)) return;
    editor.editJson(file, value === undefined && Object.keys(entries).length === 1 ? [list] : [list, name], value);
  };
  const prepare = String(dig(manifest, 'scripts', 'prepare'));
  if (added.includes('prepare')) set('scripts', 'prepare', prepare.replace(/^husky( && |$)/, '') || undefined);
  if (added.includes('husky')) set('devDependencies', 'husky');
}
