// Tests the built hub as a Windows program, under Wine. See CONTRIBUTING.md.
//   [NAME...] [--test-name-pattern=TEXT]   runs the tests in test/windows, or some of them
//   --prepare                              only builds the prefix
//   --node ARG...                          runs Windows Node in the current folder, with the Windows CLIs on PATH
import { runScript } from './support/run-script.js';
import { preparePrefix, runNode } from './windows/prefix.js';
import { runTests } from './windows/run-tests.js';

await runScript(async () => {
  const args = process.argv.slice(2);
  await preparePrefix();
  if (args[0] === '--node') process.exitCode = await runNode(args.slice(1), process.cwd());
  else if (args[0] !== '--prepare') process.exitCode = await runTests(args);
});
