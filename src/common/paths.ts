import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import path, { type PlatformPath } from 'node:path';
import { spellAsOnDisk } from './file-names.js';

/**
 * Whether `child` is `parent` or lies below it, by whole segments. Pass real paths, which have the
 * letter case on disk. The Windows `relative` ignores case by itself.
 */
export function isInside(parent: string, child: string, flavour: PlatformPath = path): boolean {
  const relative = flavour.relative(parent, child);
  return relative !== '..' && !relative.startsWith(`..${flavour.sep}`) && !flavour.isAbsolute(relative);
}

/** As `isInside`, but false for `parent` itself. */
export function isBelow(parent: string, child: string): boolean {
  return child !== parent && isInside(parent, child);
}

/** The one path of a file: without links, and spelt as on disk. Undefined if there is no such file. */
export function realPath(file: string): string | undefined {
  try {
    const real = realpathSync.native(file);
    // Linux keeps the caller's spelling, also on a volume that ignores case, such as a Windows drive under WSL.
    return process.platform === 'linux' ? `/${spellAsOnDisk('/', real.split('/').slice(1)).join('/')}` : real;
  } catch {
    return undefined;
  }
}

/** As `realPath`, but `file` as it is given if there is no such file. */
export function realPathOrGiven(file: string): string {
  return realPath(file) ?? file;
}

export function expandHome(file: string): string {
  return /^~(?:$|[\\/])/.test(file) ? path.join(homedir(), file.slice(1)) : file;
}

/** `directory`, then each of its parents up to the filesystem root. */
export function ancestors(directory: string): string[] {
  const parent = path.dirname(directory);
  return parent === directory ? [directory] : [directory, ...ancestors(parent)];
}

export function toPosix(file: string): string {
  return file.split(path.sep).join('/');
}

export function relativePosix(from: string, to: string): string {
  return toPosix(path.relative(from, to));
}

/** Those of `paths` that lie strictly below `root`, as git names them. */
export function pathsBelow(root: string, paths: readonly string[]): string[] {
  return paths.filter((each) => isBelow(root, each)).map((each) => relativePosix(root, each));
}
