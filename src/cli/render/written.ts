import type { Report } from '../../core/findings.js';

export const changedLines = ({ written = [] }: Report) => written.map((file) => `  ${file}`);

/** What git would track: not its own folder, nor husky's generated one. */
export const toCommit = ({ written = [] }: Report) => written.filter((file) => !/^\.git\/|^\.\.\/|\/_\//.test(file));
