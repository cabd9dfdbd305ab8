import { sep } from 'node:path';

/** The folder of a private copy, whose path alone would fill a line. */
const IN_COPY = /[^\s'"]*[\\/]([\da-f]+)[\\/]hub-\1[\\/]/g;
const SHELL_WRAPPER = /(?:\/\w+)*\/(?:ba|z)?sh -l?c (["']?)([^]*)\1/;
const MAX_CHARS = 1000;

/** What an agent did, with paths relative to where it works and without the shell that its CLI wraps a command in. */
export function shortenActivity(text: string, { cwd }: { cwd?: string }): string {
  const short = text.slice(0, MAX_CHARS).replace(IN_COPY, '').replace(SHELL_WRAPPER, '$2');
  return cwd === undefined ? short : short.replaceAll(cwd + sep, '');
}
