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
  return matchesNames(globParts(glob), pathNames(path));
}

/** `matchesPathGlob` for many globs and many paths, each of which is taken apart only once. */
export function anyPathGlob(globs: readonly string[]): (path: string) => boolean {
  const all = globs.map(globParts);
  return (path) => {
    const names = pathNames(path);
    return all.some((parts) => matchesNames(parts, names));
  };
}

function pathNames(path: string): string[] {
  return path.split(/[\\/]/).filter(Boolean);
}

/** A set of characters is taken as any one, which errs towards matching. */
function globParts(glob: string): string[] {
  return pathNames(glob).map((part) => part.replace(/\[[^\]]+\]/g, '?'));
}

function matchesNames(parts: readonly string[], names: readonly string[]): boolean {
  // For each count of names, whether the parts so far can have matched that many.
  const reached = [true];
  for (const part of parts) {
    const fewest = reached.indexOf(true);
    if (fewest < 0) return false;
    if (part === '**') for (let count = fewest; count <= names.length; count++) reached[count] = true;
    else {
      for (let count = Math.min(reached.length, names.length); count > fewest; count--)
        reached[count] = reached[count - 1] === true && matchesWildcard(part, names[count - 1] ?? '');
      reached[fewest] = false;
    }
  }
  return reached.includes(true);
}
