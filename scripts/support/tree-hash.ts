import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';

/** One hash over every name, mode, link target and byte at or under a path, `.git` included. Links are not followed. */
export function treeHash(path: string): string {
  const stats = lstatSync(path);
  const hash = createHash('sha256').update(`${stats.mode}\0`);
  if (stats.isSymbolicLink()) hash.update(readlinkSync(path));
  else if (stats.isFile()) hash.update(readFileSync(path));
  else if (stats.isDirectory()) {
    for (const name of readdirSync(path).sort()) hash.update(`${name}\0${treeHash(join(path, name))}`);
  }
  return hash.digest('hex');
}
