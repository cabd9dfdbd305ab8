const NAMED_PATHS = 10;

/** The first few of `paths`, and the number of the others, for a warning. */
export function listSome(paths: readonly string[]): string {
  const more = paths.length > NAMED_PATHS ? `, and ${paths.length - NAMED_PATHS} more` : '';
  return paths.slice(0, NAMED_PATHS).join(', ') + more;
}
