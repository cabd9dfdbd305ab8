import { HubError } from '../../../common/errors.js';
import { toPosix } from '../../../common/paths.js';
import { oneLine } from '../../../common/text.js';
import { globMatcher } from '../../path-globs.js';

/** The caller's globs, each relative to `cwd`. Throws for one that could never mean what it seems to. */
export function normalizeGlobs(cwd: string, globs: readonly string[]): string[] {
  const here = `${toPosix(cwd)}/`;
  return globs
    .map((glob) => toPosix(glob.trim()))
    .filter(Boolean)
    .map((glob) => {
      if (!glob.startsWith('!') && !glob.split('/').includes('..'))
        return glob.startsWith(here) ? `/${glob.slice(here.length)}` : glob;
      const hint = `Give globs below ${cwd}, without ".." or a leading "!".`;
      throw new HubError('invalid_argument', `"${oneLine(glob, 200)}" cannot be excluded.`, hint);
    });
}

/** Makes the test of a path from the repository's top. The caller's globs count from `prefix`, and the project's from the top. */
export function exclusionMatcher(prefix: string, ofCaller: string[], ofProject: string[]): (path: string) => boolean {
  const byCaller = globMatcher(ofCaller.map(literalBrackets));
  const byProject = globMatcher(ofProject.map(literalBrackets));
  return (path) =>
    byProject(literalBrackets(path)) ||
    (path.startsWith(prefix) && byCaller(literalBrackets(path.slice(prefix.length))));
}

/** The matcher takes `[id]` for any one character, which would leave out the wrong files. No path holds a NUL. */
function literalBrackets(text: string): string {
  return text.replaceAll('[', '\0');
}
