import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { copyFolder } from '../../system/copy.js';
import type { RequestScope } from '../../system/request.js';
import { removeTree } from '../../system/temp-folders.js';

/**
 * The checkout and its home, with the linked dependencies or with the change's own. Installers write absolute paths,
 * so whichever state is in use lies at the same place.
 */
export class CheckoutStates {
  readonly live: string;
  private isInstalled = false;

  constructor(
    private readonly request: RequestScope,
    private readonly workspace: string,
  ) {
    this.live = join(workspace, 'live');
  }

  /** Makes the second state as a copy of the first, less these folders. */
  async branchOff(linkedFolders: string[]): Promise<void> {
    const moves = linkedFolders
      .filter(existsSync)
      .map((folder, n) => [folder, join(this.workspace, `linked-${n}`)] as const);
    for (const [folder, parked] of moves) renameSync(folder, parked);
    await copyFolder(this.request, this.live, this.restingPlace(true));
    for (const [folder, parked] of moves) renameSync(parked, folder);
  }

  use(installed: boolean): void {
    if (installed === this.isInstalled) return;
    renameSync(this.live, this.restingPlace(this.isInstalled));
    renameSync(this.restingPlace(installed), this.live);
    this.isInstalled = installed;
  }

  /** Whatever `work` does to the state in use is undone. */
  async disposably<T>(isLast: boolean, work: () => Promise<T>): Promise<T> {
    const spare = join(this.workspace, 'spare');
    if (!isLast) await copyFolder(this.request, this.live, spare);
    const result = await work();
    removeTree(this.live);
    if (!isLast) renameSync(spare, this.live);
    return result;
  }

  private restingPlace(installed: boolean): string {
    return join(this.workspace, installed ? 'installed' : 'linked');
  }
}
