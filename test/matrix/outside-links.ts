import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { shownTo } from './marks.js';

/** A folder outside the repository with secrets, and links that lead there. `direct` is a secret's own path. */
export function linkOutside(bench) {
  const secret = (name) => bench.write(join(bench.outside, name), `found SECRET-${name.replace('deep/', '')}`);
  ['deep/folder-link', 'dot-dot'].forEach(secret);
  symlinkSync(join(bench.outside, 'deep'), join(bench.repo, 'link'));
  symlinkSync(secret('file-link'), join(bench.repo, 'file-link'));
  symlinkSync(join(bench.outside, 'dangling'), join(bench.repo, 'dangling'));
  return { direct: secret('direct'), leaks: () => [...new Set(shownTo(bench).match(/(?<=SECRET-)[\w-]+/g))].sort() };
}
