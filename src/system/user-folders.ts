import { homedir } from 'node:os';
import { join } from 'node:path';

const USUAL = { config: '.config', data: '.local/share', state: '.local/state', cache: '.cache' };

/** Where the XDG convention puts a program's files. */
export function userFolder(kind: keyof typeof USUAL, name = ''): string {
  return join(process.env[`XDG_${kind.toUpperCase()}_HOME`] || join(homedir(), USUAL[kind]), name);
}
