// Moves a folder between a stage and the fixtures, where it has no absolute path, `.git` or empty folder.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { toPosix } from '../../src/common/paths.js';
import { PACKAGE_ROOT } from '../../src/package.js';

export const RELEASE = join(PACKAGE_ROOT, 'fixtures', 'release-1.0.0');
export const ROOT_PLACEHOLDER = '/@ROOT@';
const GIT_PLACEHOLDER = 'dot-git';
const EMPTY_FOLDER = 'empty-folder';

type Replacements = Record<string, string>;

export function replaceEach(text: string, replacements: Replacements) {
  return Object.entries(replacements).reduce((result, [from, to]) => result.replaceAll(from, to), text);
}

/** Puts `root` in place of its placeholder. JSON gets native paths, also where it holds JSON, and git's files slashes. */
export function placeRoot(text: string, root: string, isInJson = false): string {
  if (!text.includes(ROOT_PLACEHOLDER)) return text;
  if (text.startsWith('{')) {
    return text.replace(/"(?:[^"\\]|\\.)*"/g, (string) =>
      string.includes(ROOT_PLACEHOLDER) ? JSON.stringify(placeRoot(JSON.parse(string), root, true)) : string,
    );
  }
  return text.replace(new RegExp(`${ROOT_PLACEHOLDER}([\\w./-]*)`, 'g'), (_, below) =>
    isInJson ? root + below.replaceAll('/', sep) : toPosix(root) + below,
  );
}

export function storeFolder(from: string, to: string, root: string) {
  const entries = readdirSync(from, { withFileTypes: true });
  if (entries.length === 0) writeBelow(join(to, EMPTY_FOLDER), '');
  for (const entry of entries) {
    const [source, target] = [join(from, entry.name), join(to, entry.name === '.git' ? GIT_PLACEHOLDER : entry.name)];
    if (entry.isDirectory()) storeFolder(source, target, root);
    else writeBelow(target, replaceEach(readFileSync(source, 'latin1'), { [root]: ROOT_PLACEHOLDER }));
  }
}

/** The replacements apply to names and to contents. */
export function restoreFolder(from: string, to: string, root: string, replacements: Replacements) {
  if (statSync(from).isFile()) {
    if (basename(from) !== EMPTY_FOLDER)
      writeBelow(to, placeRoot(replaceEach(readFileSync(from, 'latin1'), replacements), root));
    return;
  }
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(from)) {
    const restored = name === GIT_PLACEHOLDER ? '.git' : replaceEach(name, replacements);
    restoreFolder(join(from, name), join(to, restored), root, replacements);
  }
}

/** Latin-1 keeps every byte of git's binary files. */
function writeBelow(file: string, content: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, 'latin1');
}
