import { closest, distance } from 'fastest-levenshtein';

/** The one of `names` that is most like `typed`, if at most `tolerance` edits make it. */
export function nearestName(typed: string, names: readonly string[], tolerance = Infinity): string | undefined {
  const nearest = closest(typed, names);
  return distance(typed, nearest) <= tolerance ? nearest : undefined;
}
