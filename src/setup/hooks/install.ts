import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { type Note, note, refusal } from '../../core/findings.js';
import { git, gitPath } from '../../git/process.js';
import { listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';

import type { FileEditor } from '../../system/file-editor.js';
import { isInside, realLocation } from '../../system/files.js';
import { GATE_SCRIPT } from '../../system/package.js';
import { foreignHooksIn, installGitHooks, uninstallGitHooks } from './git-hooks.js';
import { installHuskyHooks, uninstallHuskyHooks } from './husky-hooks.js';
import { isManaged, joinLefthook, joinPreCommit, leaveManagers, usesManager } from './managers.js';
import { GATE_HOOKS, isHuskyPath, isOldHuskyPath, isShim, requireReachableHooksPath } from './shims.js';

export type HookManager = 'husky' | 'git';

/** Where the shims look when PATH has neither gate nor Node. */
const RECORDED_PATHS = { 'gate.script': GATE_SCRIPT, 'gate.nodeFolder': dirname(process.execPath) };

async function survey(repository: Repository, editor: FileEditor, projectFolder = '') {
  const root = repository.root();
  const { commonDir } = repository.paths;
  const active = realLocation(await gitPath(repository, 'hooks'));
  const hooksPath = (await huskyPathOf(repository, active)) ?? (await repository.setting('core.hookspath'));
  // Husky lives beside the package.json that installs it, which in a monorepo may be below the root.
  const has = (...names: string[]) => existsSync(join(root, ...names));
  const isBelow =
    has(projectFolder, '.husky') || (has(projectFolder, 'package.json') && !has('package.json') && !has('.husky'));
  const folder = isHuskyPath(hooksPath)
    ? dirname(hooksPath)
    : join(isBelow && !isOldHuskyPath(hooksPath) ? projectFolder : '', '.husky');
  const husky = { repository, root, editor, folder };
  const repositoryFolders = [root, commonDir.replace(/\/\.git$/, '')];
  const isOwn = repositoryFolders.some((own) => isInside(own, active));
  return { root, hooksPath, active, husky, isOwn, underHusky: isHuskyPath(hooksPath) || isOldHuskyPath(hooksPath) };
}

/** Some agents make husky's path absolute. Taken for someone else's folder, it would be chained to itself. */
async function huskyPathOf(repository: Repository, active: string): Promise<string | undefined> {
  if (basename(active) !== '_') return undefined;
  const checkouts = (await listWorktrees(repository)).map(({ path }) => realLocation(path));
  const [nearest] = checkouts.filter((path) => isInside(path, active)).sort((a, b) => b.length - a.length);
  return nearest && relative(nearest, active);
}

export async function installHooks(
  repository: Repository,
  editor: FileEditor,
  wanted?: HookManager,
  projectFolder = '',
): Promise<Note[]> {
  requireReachableHooksPath(await repository.setting('core.hookspath'));
  const { root, hooksPath, active, husky, isOwn, underHusky } = await survey(repository, editor, projectFolder);
  const others = underHusky ? [] : foreignHooksIn(active);
  const isFreshNodeProject =
    existsSync(join(root, husky.folder, '../package.json')) &&
    !hooksPath &&
    others.length === 0 &&
    !isShim(join(active, 'pre-commit'));
  const prefersHusky = existsSync(join(root, husky.folder)) || (isFreshNodeProject && !usesManager(root));
  const manager = wanted ?? (underHusky || prefersHusky ? 'husky' : 'git');

  if (manager === 'git' && underHusky) {
    throw refusal('usage', `husky manages the hooks here (core.hooksPath is ${hooksPath})`, {
      hint: 'use --hooks husky.',
    });
  }
  // Writing there would change the hooks of other repositories.
  if (!isOwn && manager === 'git') {
    throw refusal(
      'hooks-inactive',
      `the hooks folder is ${active}, outside this repository, and gate never writes there`,
      {
        hint: 'give this repository its own: `git config core.hooksPath "$(git rev-parse --path-format=absolute --git-common-dir)/hooks"`, then `gate install`. Hooks in the shared folder stop running here.',
      },
    );
  }
  for (const [key, path] of Object.entries(RECORDED_PATHS)) {
    if ((await repository.setting(key.toLowerCase())) !== path) await git(repository, ['config', key, path]);
  }

  if (manager === 'git') {
    const ofLefthook = !wanted && (await joinLefthook(repository, editor, () => uninstallGitHooks(active, editor)));
    if (ofLefthook) return ofLefthook;
    const notes = wanted ? [] : joinPreCommit(root, editor);
    if (relative(root, active).split('/').includes('node_modules')) {
      const hint = 'run `gate install` again after each install, or move your hooks to a committed folder.';
      notes.push(
        note('manual-step', "core.hooksPath is in node_modules, so reinstalling packages removes gate's hooks", {
          hint,
        }),
      );
    }
    installGitHooks(active, editor, wanted ? [] : GATE_HOOKS.filter((name) => isManaged(root, active, name)));
    return notes;
  }
  if (isOwn && !underHusky) uninstallGitHooks(active, editor);
  return installHuskyHooks(husky, underHusky ? undefined : active);
}

export async function uninstallHooks(repository: Repository, editor: FileEditor): Promise<void> {
  const { active, husky, isOwn, underHusky } = await survey(repository, editor);
  const ownFolder = realLocation(join(repository.paths.commonDir, 'hooks'));
  await uninstallHuskyHooks(husky);
  leaveManagers(husky.root, editor);
  for (const folder of new Set([ownFolder, ...(isOwn && !underHusky ? [active] : [])]))
    uninstallGitHooks(folder, editor);
  for (const key of Object.keys(RECORDED_PATHS)) {
    if (await repository.setting(key.toLowerCase())) await git(repository, ['config', '--unset', key]);
  }
}
