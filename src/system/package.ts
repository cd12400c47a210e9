import { join } from 'node:path';

/** The installed package. Every bundle lies directly in its `dist` folder. */
export const PACKAGE_ROOT = join(import.meta.dirname, '..');

export const GATE_SCRIPT = join(PACKAGE_ROOT, 'dist', 'gate.cjs');
