import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

// One file can go by several names. macOS ignores letter case and Unicode form. NTFS, also under WSL, ignores case and
// adds a short name such as `OPENCO~1.JSO`.

/** HFS+ ignores these characters when it compares names. */
const IGNORED_BY_HFS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/gu;
/** Windows drops trailing dots and spaces, and takes what follows a colon for a stream of the file. */
const IGNORED_BY_WINDOWS = /(?<![. ])[. ]*(?::[^]*)?$/;

/** The same for all names, or paths, that differ only in letter case or Unicode form. */
export function foldCase(name: string): string {
  // By way of upper case, since ſ and ς are lower case already.
  return name.normalize('NFD').toLowerCase().toUpperCase().toLowerCase();
}

/** The same for all names that some platform takes for one file, short names apart. */
export function foldName(name: string): string {
  return foldCase(name.replace(IGNORED_BY_HFS, '').replace(IGNORED_BY_WINDOWS, ''));
}

/** Whether `name` leads to a file of quite another name: a short name or, on Windows, a stream or a padded name. */
export function isNtfsAlias(folder: string, name: string): boolean {
  if (process.platform === 'win32' && name.replace(IGNORED_BY_WINDOWS, '') !== name) return true;
  return name.includes('~') && exists(folder, name) && findEntry(folder, name) === undefined;
}

/** The relative path of these `names` below `root`, each spelt as its folder lists it. No link at its end is followed. */
export function spellAsOnDisk(root: string, names: readonly string[]): string[] {
  let folder = root;
  return names.map((name) => {
    const spelt = (opensByOtherSpelling(folder, name) ? findEntry(folder, name) : undefined) ?? name;
    folder = join(folder, spelt);
    return spelt;
  });
}

/** The other names by which `folder` opens its `.git`: none, unless its volume ignores case. */
export function gitAliasesIn(folder: string): string[] {
  if (!opensByOtherSpelling(folder, '.git')) return [];
  const spellings = ['g', 'G'].flatMap((g) => ['i', 'I'].flatMap((i) => [`${g}${i}t`, `${g}${i}T`]));
  return spellings.flatMap((git) => [`.${git}`, `${git}~1`]).filter((name) => name !== '.git' && exists(folder, name));
}

/** Whether another spelling of `name` exists in `folder`. If none does, the folder need not be listed. */
function opensByOtherSpelling(folder: string, name: string): boolean {
  const otherCase = name.replace(/[a-z]/i, (letter) => (letter < 'a' ? letter.toLowerCase() : letter.toUpperCase()));
  const cases = otherCase === name ? [name.toLowerCase(), name.toUpperCase()] : [otherCase];
  return [...cases, name.normalize('NFC'), name.normalize('NFD')].some(
    (other) => other !== name && exists(folder, other),
  );
}

function findEntry(folder: string, name: string): string | undefined {
  try {
    const entries = readdirSync(folder);
    if (entries.includes(name) || !exists(folder, name)) return name;
    const folded = foldCase(name);
    return entries.find((entry) => foldCase(entry) === folded);
  } catch {
    // A folder can be open to pass through and closed to list.
    return name;
  }
}

function exists(folder: string, name: string): boolean {
  try {
    return lstatSync(join(folder, name), { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}
