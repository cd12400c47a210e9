import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import installHusky from 'husky';
import { type Note, note, refusal } from '../../core/findings.js';
import { dig, isRecord } from '../../core/input/document.js';
import { shellWord } from '../../core/text.js';
import { isAgentCheckout } from '../../git/agent-checkout.js';
import { git, gitOrNo } from '../../git/process.js';
import { listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { type FileEditor, readJsonObject } from '../../system/file-editor.js';
import { ifPresent } from '../../system/files.js';
import { foreignHooksIn } from './git-hooks.js';
import { armWorktree, FINDER, GATE_HOOKS, isOldHuskyPath, isShim, MARKED_LINE, writeShim } from './shims.js';

const LOAD = `. "$(dirname "$0")/${FINDER}"`;

/** What the gate added that was not there, so that `uninstall` takes out that much and no more. */
const ADDED = 'gate.added';
const DISPLACED = 'gate.displacedHooks';

/** Husky 8's loader runs the script again from its top, so a line above that would run twice. */
const PREAMBLE = /^(#!.*\r?\n)?((\r?\n)*(\.|source) .*\/_\/husky\.sh"?\r?\n)?/;

const SHEBANG = '#!/usr/bin/env sh\n';

/** A production install has no husky, and must not fail for that. `after` keeps the hooks that husky switches off. */
function prepareFor(folder: string, after = ` && sh ${shellWord(`${folder}/${FINDER}`)}`): string {
  return folder === '.husky'
    ? `husky${after} || true`
    : `(cd ${shellWord(relative(dirname(folder), '.'))} && husky ${shellWord(folder)}${after}) || true`;
}

const ADD_COMMANDS = [
  ['pnpm-workspace.yaml', 'pnpm add --save-dev --workspace-root'],
  ['pnpm-lock.yaml', 'pnpm add --save-dev'],
  ['bun.lock', 'bun add --dev'],
  ['yarn.lock', 'yarn add --dev'],
  ['package-lock.json', 'npm install --save-dev'],
  ['bun.lock', 'bun add --dev'],
] as const;

const manifestBeside = (root: string, folder: string) => join(root, dirname(folder), 'package.json');

export interface HuskyProject {
  repository: Repository;
  root: string;
  /** From the root, such as `.husky`. */
  folder: string;
  editor: FileEditor;
}

/** `displaced` is the hooks folder that git stops using once husky is on. */
export async function installHuskyHooks(project: HuskyProject, displaced: string | undefined): Promise<Note[]> {
  const { repository, root, folder, editor } = project;
  const manifest = basename(folder) === '.husky' ? readJsonObject(manifestBeside(root, folder)) : undefined;
  const earlierPath = await gitOrNo(repository, ['config', '--local', 'core.hooksPath']);
  const isNew = !existsSync(join(root, folder));
  // The project's own husky would switch the hooks back at its next install.
  const hooksPath = isOldHuskyPath(earlierPath) ? earlierPath : activate(root, folder);
  if (isNew) await remember(repository, 'folder');
  if (displaced) await remember(repository, `hooksPath=${earlierPath ?? ''}`);
  const switchedOff = displaced ? foreignHooksIn(displaced) : [];
  if (switchedOff.length > 0) await git(repository, ['config', DISPLACED, `${displaced}`]);

  // Then gate is why git no longer looks in its usual folder, in this clone and in every teammate's.
  const bringsHusky = isNew || Boolean((await repository.config()).get(ADDED)?.includes('folder'));
  writeShim(editor, join(root, folder), FINDER);
  for (const name of new Set([...GATE_HOOKS, 'post-checkout', ...switchedOff])) {
    const file = join(root, folder, name);
    // Husky 8 runs the script itself.
    if (!existsSync(file)) editor.write(file, SHEBANG, 0o755);
    editor.editLines(file, (script) => {
      const calls = [
        GATE_HOOKS.includes(name) && `plangate ${name}`,
        name === 'post-checkout' && `[ -d ${shellWord(`${folder}/_`)} ] || plangate post-checkout`,
        (bringsHusky || switchedOff.includes(name) || script.includes('plangate_displaced')) &&
          `plangate_displaced ${name} "$@"`,
      ];
      // First, because a later line never runs if the script has an `exit` or `exec`.
      const line = `${[LOAD, ...calls].filter(Boolean).join('; ')} # plangate\n`;
      return script.replace(MARKED_LINE, '').replace(PREAMBLE, (preamble) => preamble + line);
    });
  }
  for (const { path, present } of await listWorktrees(repository)) {
    if (present && !isAgentCheckout(path)) armWorktree(path, hooksPath, editor);
  }
  return manifest ? wireIntoNpmInstall(project, manifest) : [];
}

/** Gives the new `core.hooksPath`. */
function activate(root: string, folder: string): string {
  const cwd = process.cwd();
  process.chdir(root);
  try {
    const complaint = installHusky(folder);
    if (complaint)
      throw refusal('hooks-inactive', `husky installed nothing: ${complaint}`, {
        hint: 'unset HUSKY, or run `gate install --hooks git`.',
      });
    return `${folder}/_`;
  } finally {
    process.chdir(cwd);
  }
}

async function wireIntoNpmInstall(
  { repository, root, folder, editor }: HuskyProject,
  manifest: Record<string, unknown>,
): Promise<Note[]> {
  const file = manifestBeside(root, folder);

  const declares = (name: string) => ['devDependencies', 'dependencies'].some((list) => dig(manifest, list, name));
  const prepare = dig(manifest, 'scripts', 'prepare');
  const released = prepareFor(folder, '');
  if (String(prepare).includes(released) && (await repository.config()).get(ADDED)?.includes('prepare'))
    editor.editJson(file, ['scripts', 'prepare'], String(prepare).replace(released, prepareFor(folder)));
  if (!/husky/.test(JSON.stringify(manifest.scripts ?? {}))) {
    // Last, since another installer would take the hooks away again.
    editor.editJson(
      file,
      ['scripts', 'prepare'],
      prepare ? `${prepare} && (${prepareFor(folder)})` : prepareFor(folder),
    );
    await remember(repository, 'prepare');
  }
  const notes: Note[] = [];
  if (!declares('husky') && !existsSync(join(dirname(file), 'node_modules/.bin/husky'))) {
    const [, add] =
      ADD_COMMANDS.find(([lockfile]) => [dirname(file), root].some((at) => existsSync(join(at, lockfile)))) ?? [];
    // A manifest that names more than its lockfile does breaks every frozen install.
    if (add) {
      const hint = `run \`${add} husky\`.`;
      notes.push(
        note('manual-step', "a teammate's install brings the hooks only once the project has husky", { hint }),
      );
    } else {
      editor.editJson(file, ['devDependencies', 'husky'], '^9.1.7');
      await remember(repository, 'husky');
    }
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
    if (entry.isFile() && /^[a-z-]+$/.test(entry.name)) editor.editLines(join(scripts, entry.name), withoutGateLine);
  }
  editor.remove(join(scripts, FINDER));
  for (const file of (ifPresent(() => readdirSync(join(scripts, '_'))) ?? []).map((name) => join(scripts, '_', name)))
    editor.editLines(file, (script) => script.replace(/^.*\/\.\.\/plangate\.sh"\nplangate_displaced .*\n/m, ''));

  const added = (await repository.config()).get(ADDED) ?? [];
  const isUnused = (ifPresent(() => readdirSync(scripts)) ?? []).every((name) => name === '_');
  const earlierPath = added.findLast((entry) => entry.startsWith('hooksPath='))?.slice('hooksPath='.length);
  // Husky stays on if the gate brought it and the project has since come to use it.
  const removesHusky = earlierPath !== undefined && (isUnused || !added.includes('folder'));
  for (const { path } of await listWorktrees(repository)) {
    if (!removesHusky && !isShim(join(path, folder, '_/pre-commit'))) continue;
    rmSync(join(path, folder, '_'), { recursive: true, force: true });
    if (ifPresent(() => readdirSync(join(path, folder)))?.length === 0) rmdirSync(join(path, folder));
  }
  if (removesHusky && (await repository.setting('core.hookspath')) === `${folder}/_`) {
    await git(repository, [
      'config',
      ...(earlierPath ? ['core.hooksPath', earlierPath] : ['--unset', 'core.hooksPath']),
    ]);
  }
  if (await repository.setting(DISPLACED.toLowerCase())) await git(repository, ['config', '--unset', DISPLACED]);
  if (isUnused || removesHusky) unwire(manifestBeside(root, folder), folder, added, editor);
  if (added.length > 0) await git(repository, ['config', '--unset-all', ADDED]);
}

function withoutGateLine(script: string): string {
  const rest = script.replace(MARKED_LINE, '');
  return rest === SHEBANG && rest !== script ? '' : rest;
}

function unwire(file: string, folder: string, added: string[], editor: FileEditor): void {
  const manifest = added.length > 0 ? readJsonObject(file) : undefined;
  const set = (list: string, name: string, value?: string) => {
    const entries = dig(manifest, list);
    if (!isRecord(entries) || !(name in entries)) return;
    editor.editJson(file, value === undefined && Object.keys(entries).length === 1 ? [list] : [list, name], value);
  };
  const prepare = String(dig(manifest, 'scripts', 'prepare'));
  const own = prepare.includes(FINDER) ? prepareFor(folder) : prepareFor(folder, '');
  if (added.includes('prepare'))
    set(
      'scripts',
      'prepare',
      prepare === own ? undefined : prepare.replace(`(${own}) && `, '').replace(` && (${own})`, ''),
    );
  if (added.includes('husky')) set('devDependencies', 'husky');
}
