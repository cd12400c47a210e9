import { join } from 'node:path';

/** The installed package. Every bundle lies directly in its `dist` folder. */
export const PACKAGE_ROOT = join(import.meta.dirname, '..');

export const GATE_SCRIPT = join(PACKAGE_ROOT, 'dist', 'gate.cjs');

/** A file that the gate hands to another program, such as Python. The build gathers them in one folder. */
export const assetPath = (name: string) => join(PACKAGE_ROOT, 'dist/assets', name);
