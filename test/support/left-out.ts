import { dirname, sep } from 'node:path';

/** More than the hub passes on from one file of instructions. */
export const OVERSIZED = 'A long rule.\n'.repeat(21_000);

const START = 'The hub left out the instructions in ';

/** The rest of each warning about instructions, with its paths relative to `repo`. */
export const leftOutIn = (warnings: string[], repo: string) =>
  warnings
    .filter((warning) => warning.startsWith(START))
    .map((warning) =>
      warning
        .slice(START.length)
        .replaceAll(repo + sep, '')
        .replaceAll(dirname(repo), '..')
        .replaceAll(sep, '/'),
    );
