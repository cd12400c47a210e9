import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { PathChange } from '../../core/generated/types.js';
import { cacheFolder } from '../../system/cache.js';
import { realLocation } from '../../system/files.js';
import { originOf } from '../dependencies/link.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { openBaseLayer } from './base-layer.js';
import type { CheckoutOptions, CheckoutSource } from './checkout.js';
import { copiedCheckouts } from './copied-checkouts.js';
import { canBeLayered, layeredCheckouts } from './layered-checkouts.js';
import { Overlays } from './overlays.js';

interface Choice {
  /** Null rules layers out. */
  sandbox: Sandbox | null;
  edits: PathChange[];
  /** The base may come from the cache. */
  mayRemember: boolean;
}

/** Layers where they work, and otherwise copies. */
export async function chooseCheckouts(
  options: CheckoutOptions,
  workspace: string,
  { sandbox, edits, mayRemember }: Choice,
): Promise<CheckoutSource> {
  const { repository, mainCheckout, linked } = options;
  const lower = [
    ...linked.folders.slice(0, 5).map((folder) => realLocation(join(originOf(mainCheckout, linked, folder), folder))),
    ...[cacheFolder()].filter(existsSync),
  ];
  const overlays =
    sandbox &&
    (await canBeLayered(options, edits)) &&
    (await Overlays.open(repository.request, sandbox, workspace, lower));
  if (!overlays) return copiedCheckouts(options, workspace);
  const base = await openBaseLayer(options, workspace, mayRemember);
  return layeredCheckouts(options, workspace, overlays, base).catch(async (error) => {
    await base.release?.();
    throw error;
  });
}
