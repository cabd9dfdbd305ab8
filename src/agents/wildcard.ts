/** Whether all of `text` matches, where `*` is any run of characters and `?` any one. No pattern can make it slow. */
export function matchesWildcard(pattern: string, text: string): boolean {
  let [at, read] = [0, 0];
  let [afterStar, starEnd] = [-1, 0];
  while (read < text.length) {
    if (pattern[at] === '*') [afterStar, starEnd] = [++at, read];
    else if (pattern[at] === '?' || pattern[at] === text[read]) [at, read] = [at + 1, read + 1];
    else if (afterStar >= 0) [at, read] = [afterStar, ++starEnd];
    else return false;
  }
  return /^\**$/.test(pattern.slice(at));
}

/** Whether `glob` matches `path` or a folder that it lies in. `**` stands for any number of folders. */
export function matchesPathGlob(glob: string, path: string): boolean {
  const names = path.split(/[\\/]/).filter(Boolean);
  // How many names the parts of the glob so far can have matched.
  let counts = [0];
  for (const part of glob.split(/[\\/]/).filter(Boolean)) {
    const [fewest] = counts;
    if (fewest === undefined) break;
    // A set of characters is taken as any one, which errs towards matching.
    const pattern = part.replace(/\[[^\]]+\]/g, '?');
    counts =
      part === '**'
        ? Array.from({ length: names.length - fewest + 1 }, (_, index) => fewest + index)
        : counts
            .filter((count) => count < names.length && matchesWildcard(pattern, names[count] ?? ''))
            .map((count) => count + 1);
  }
  return counts.length > 0;
}
