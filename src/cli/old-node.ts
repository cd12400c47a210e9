// An editor or a desktop git client may have an older Node on its PATH than the user's terminal. This must run on it.
import type { spawnSync } from 'node:child_process';

const OLDEST = '20.18.1';

const rankOf = (version: string) =>
  version.split('.').reduce((rank, part) => rank * 1000 + Number.parseInt(part, 10), 0);

export const isTooOld = (version: string) => !(rankOf(version) >= rankOf(OLDEST));

/** To the Node that `gate install` recorded, or to another on PATH or in a usual place. */
export function handOverToNewerNode(spawn: typeof spawnSync): void {
  const outputOf = (program: string, ...args: string[]) =>
    (spawn(program, args, { encoding: 'utf8' }).stdout ?? '').trim();
  const usual = outputOf(
    'sh',
    '-c',
    'ls -d "$HOME"/.volta/bin "$HOME"/.nvm/versions/node/*/bin /opt/homebrew/bin /usr/local/bin /usr/bin',
  );
  const folders = [
    outputOf('git', 'config', 'gate.nodeFolder'),
    ...(process.env.PATH ?? '').split(':'),
    ...usual.split('\n'),
  ];
  const newer = folders
    .filter((folder) => folder.startsWith('/'))
    .map((folder) => `${folder}/node`)
    .find((node) => !isTooOld(outputOf(node, '--version').slice(1)));
  if (newer) process.exit(spawn(newer, process.argv.slice(1), { stdio: 'inherit' }).status ?? 2);
  process.stderr.write(
    `Could not decide: gate needs Node ${OLDEST} or later, and found only ${process.version} [command-not-found]\n`,
  );
  process.stderr.write(
    'Hint: install a newer Node, and run `gate install` with it, so that the hooks find it from anywhere.\n',
  );
  process.exit(2);
}
