// Paths as git names them: relative, with forward slashes.
import { relativePosix } from '../common/paths.js';

/** The folders that `path` lies in, outermost first. */
export function parentsOf(path: string): string[] {
  const parts = path.split('/');
  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join('/'));
}

/** Whether `path`, or a folder that it lies in, is one of `paths`. */
export function isAtOrBelow(paths: ReadonlySet<string>, path: string): boolean {
  return paths.size > 0 && (paths.has(path) || parentsOf(path).some((parent) => paths.has(parent)));
}

/** Those of `paths` that lie in no other of them. */
export function outermost(paths: readonly string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !parentsOf(path).some((parent) => all.has(parent)));
}

/** What the paths below `directory` begin with, in the repository at `root`: nothing, or a path and a slash. */
export function prefixOf(root: string, directory: string): string {
  return relativePosix(root, directory).replace(/(?<=.)$/s, '/');
}
