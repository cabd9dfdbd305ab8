import { anyPathGlob } from '../agents/wildcard.js';

/** Bounds what a pattern's braces can expand to. */
const MAX_ALTERNATIVES = 100;

/** As in `.gitignore`, a pattern without a slash holds at any depth, and a folder stands for all below it. */
export function globMatcher(patterns: readonly string[]): (path: string) => boolean {
  const globs = patterns
    .map((pattern) => pattern.toLowerCase().replaceAll('\\', '/').replace(/\/$/, '').replace(/^\.\//, '/'))
    .flatMap(expandBraces)
    .map((glob) => (glob.includes('/') ? glob : `**/${glob}`));
  const matches = anyPathGlob(globs);
  return (path) => matches(path.toLowerCase());
}

function expandBraces(pattern: string): string[] {
  return pattern.split(/\{([^{}]*)\}/).reduce(
    (starts, part, index) => {
      const choices = index % 2 === 0 ? [part] : part.split(',');
      return starts.flatMap((start) => choices.map((choice) => start + choice)).slice(0, MAX_ALTERNATIVES);
    },
    [''],
  );
}
