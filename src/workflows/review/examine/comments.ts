import { posix } from 'node:path';

const STRINGS = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const BLOCK = String.raw`/\*[^]*?(?:\*/|$)`;
const MARKUP = String.raw`<!--[^]*?(?:-->|$)`;
const SLASHES = String.raw`//.*`;
/** In a shell, `$#` and `${#x}` begin no comment. */
const HASH = '(?<![${])#.*';

/** The comments of each family of languages, by the ending or the whole of a file's name. */
const FAMILIES: [names: string, comments: string[]][] = [
  ['py pyi', [String.raw`"""[^]*?(?:"""|$)`, String.raw`'''[^]*?(?:'''|$)`, HASH]],
  ['rb sh bash zsh pl r ex exs nix ps1 cmake yml yaml toml cfg conf ini mk txt makefile dockerfile', [HASH]],
  ['sql lua hs elm', [BLOCK, String.raw`--\[\[[^]*?(?:\]\]|$)`, '--.*']],
  ['php tf hcl', [BLOCK, SLASHES, HASH]],
  ['html htm xml svg vue svelte astro', [MARKUP, BLOCK, `(?<!:)${SLASHES}`]],
  ['css', [BLOCK]],
  ['clj cljs lisp el scm', [';.*']],
  ['erl hrl tex', ['%.*']],
];
/** Most other languages write comments as C does. A `#` with a space after it covers scripts whose names have no ending. */
const OTHERS = [BLOCK, SLASHES, String.raw`(?<!\S)# .*`];

/** CMake and pip keep what they read in `.txt` files. */
export function isProse(file: string): boolean {
  return /\.(?:md|markdown|mdx|rst|adoc|txt)$/i.test(file) && !/(?:cmakelists|requirements[^/]*)\.txt$/i.test(file);
}

/** `lines` without their comments, and as many as before. Prose counts as comment. */
export function withoutComments(file: string, lines: readonly string[]): string[] {
  if (isProse(file)) return lines.map(() => '');
  const kind = (posix.extname(file).slice(1) || posix.basename(file)).toLowerCase();
  const comments = FAMILIES.find(([names]) => names.split(' ').includes(kind))?.[1] ?? OTHERS;
  // Strings are matched too, so that a `//` inside one begins no comment.
  return lines
    .join('\n')
    .replace(
      new RegExp(`(${comments.join('|')})|${STRINGS}`, 'g'),
      (text, comment?: string) => comment?.replace(/[^\n]+/g, '') ?? text,
    )
    .split('\n');
}
