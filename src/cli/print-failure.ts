import type { Failure } from '../common/errors.js';
import { wrapLines } from './columns.js';
import { describeFailure, printError, terminalWidth } from './output.js';

/** On stderr, where a terminal gets it wrapped between words. */
export function printFailure(failure: Failure): void {
  const { stderr } = process;
  const text = describeFailure(failure, stderr);
  printError(stderr.isTTY ? wrapLines(text, terminalWidth(stderr)).join('\n') : text);
}
