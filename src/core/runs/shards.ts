import { sha256 } from '../objects/ids.js';

export interface Shard {
  /** From 1. */
  index: number;
  count: number;
}

/**
 * By the file's path alone, so that no other file can move it. Maven knows a class by its package, whatever its module.
 */
export const isInShard = ({ index, count }: Shard, path: string) =>
  Number.parseInt(sha256(path.replace(/.*src\/test\/\w+\//, '')).slice(0, 8), 16) % count === index - 1;
