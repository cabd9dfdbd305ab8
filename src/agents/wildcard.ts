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
