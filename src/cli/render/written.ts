export const changedLines = ({ written }: { written: string[] }) => written.map((file) => `  ${file}`);

/** What git would track: not its own folder, nor husky's generated one. */
export const toCommit = ({ written }: { written: string[] }) =>
  written.filter((file) => !/^\/|^\.git\/|^\.\.\/|\/_\/|(^|\/)node_modules\//.test(file));
