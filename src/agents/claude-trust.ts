import { lstatSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { dig } from '../core/input/document.js';
import { FileEditor, readJsonObject } from '../system/file-editor.js';
import { entriesBelow, ifPresent } from '../system/files.js';
import { waitForLock } from '../system/lock.js';
import type { RequestScope } from '../system/request.js';
import type { Run } from './agent.js';

const trustOf = (folder: string) => ['projects', folder, 'hasTrustDialogAccepted'];

/**
 * Claude Code asks whether to trust each new folder, because the folder's settings can run commands. The user has
 * answered that already, if the main checkout is trusted and has the very same settings. Gives what takes it back.
 */
export async function shareTrust(request: RequestScope, file: string, { checkout, mainCheckout }: Run) {
  const isTrusted = (folder: string) => dig(readJsonObject(file), ...trustOf(folder)) === true;
  if (!isTrusted(mainCheckout) || isTrusted(checkout) || !hasNoOtherSettings(checkout, mainCheckout)) return undefined;
  const set = async (value: boolean) => {
    // Claude Code takes this same lock.
    const lock = await waitForLock(request, file);
    try {
      new FileEditor(checkout).editJson(file, trustOf(checkout), value);
    } finally {
      await lock.release();
    }
  };
  await set(true);
  return () => set(false);
}

function hasNoOtherSettings(checkout: string, mainCheckout: string): boolean {
  const below = [...entriesBelow(join(checkout, '.claude'))].map((entry) => join(entry.parentPath, entry.name));
  return [join(checkout, '.mcp.json'), join(checkout, '.claude'), ...below].every((path) => {
    const entry = ifPresent(() => lstatSync(path));
    if (!entry || entry.isDirectory()) return true;
    const trusted = join(mainCheckout, relative(checkout, path));
    return (
      entry.isFile() &&
      ifPresent(() => lstatSync(trusted))?.isFile() &&
      readFileSync(trusted).equals(readFileSync(path))
    );
  });
}
