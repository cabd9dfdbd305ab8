import { plain, printError } from '../../src/cli/output.js';
import { messageOf } from '../../src/common/errors.js';

/** Runs a script's main function. A failure prints its message, without a stack, and exits 1. */
export async function runScript(main: () => Promise<void> | void): Promise<void> {
  try {
    await main();
  } catch (error) {
    printError(plain(messageOf(error)));
    process.exitCode = 1;
  }
}
