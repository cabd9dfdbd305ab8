import { ancestors } from '../../common/paths.js';

const NARROWEST_FIRST = ['deny', 'read', 'write'] as const;

export type PathAccess = (typeof NARROWEST_FIRST)[number];

/** Absolute paths and their access. As in Codex's profiles, the deepest rule decides, and no rule means no access. */
export type PathRules = Map<string, PathAccess>;

export function accessAt(rules: PathRules, path: string): PathAccess {
  return ancestors(path).flatMap((folder) => rules.get(folder) ?? [])[0] ?? 'deny';
}

/** The rules that allow only what both allow. A denial stays explicit, because Codex opens system folders besides. */
export function intersect(first: PathRules, second: PathRules): PathRules {
  const both: PathRules = new Map();
  for (const path of [...first.keys(), ...second.keys()].sort((a, b) => a.length - b.length)) {
    const given = [accessAt(first, path), accessAt(second, path)];
    const access = NARROWEST_FIRST.find((each) => given.includes(each)) ?? 'deny';
    const isDeniedByName = first.get(path) === 'deny' || second.get(path) === 'deny';
    if (isDeniedByName || access !== accessAt(both, path)) both.set(path, access);
  }
  return both;
}
