import { wordFailure } from '../common/errors.js';
import { choice } from '../config/setting-parsers.js';
import type { Hub } from '../hub/hub.js';
import type { Reply } from '../tools/results/to-result.js';
import { githubReview } from '../workflows/review/formats/github.js';
import { reviewSarif } from '../workflows/review/formats/sarif.js';
import { readSource } from '../workflows/review/formats/source.js';
import { parseOption, usageError, type Option } from './command.js';
import { exitCodeOf } from './exit-code.js';
import { describeFailure, printError, printJson } from './output.js';
import { printReply } from './print-result.js';
import { TERMINAL_TERMS } from './vocabulary.js';

const FORMATS = ['markdown', 'json', 'sarif', 'github'] as const;
type Format = (typeof FORMATS)[number];

export const FORMAT_OPTION = {
  type: 'string',
  value: 'FORMAT',
  help: `How a review is printed: ${FORMATS.join(', ')}. The first is the default.`,
} as const satisfies Option;

/** `--json` is the same as `--format json`. */
export function formatOption(options: { format?: string; json?: boolean }): Format | undefined {
  const format = parseOption('format', options.format, choice(...FORMATS));
  if (options.json && needsReview(format)) throw usageError(`--json cannot go with --format ${format}.`);
  return options.json ? 'json' : format;
}

/** Any reply can be JSON. The other formats are those of a review that has ended. */
export function needsReview(format?: Format): boolean {
  return format !== undefined && format !== 'json';
}

/** Prints the reply, and returns the exit code for it. */
export async function printInFormat(hub: Hub, reply: Reply, format?: Format): Promise<number> {
  const write = format === 'sarif' ? reviewSarif : format === 'github' ? githubReview : undefined;
  if (!write || (reply.kind !== 'review' && reply.kind !== 'unfinished'))
    return printReply(hub, reply, format === 'json');
  printJson(write(readSource(hub.settings.stateDir, reply, (failure) => wordFailure(failure, TERMINAL_TERMS))));
  // The document usually goes to a file, and the log should say why the command failed.
  if (reply.failure) printError(describeFailure(reply.failure, process.stderr));
  return exitCodeOf(reply);
}
