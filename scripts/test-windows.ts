// Runs Windows programs under Wine. See docs/platforms.md.
//   --prepare        only builds the prefix
//   --node ARG...    runs Windows Node in the current folder, with the Windows CLIs on PATH
import { runScript } from './support/run-script.js';
import { CLIS_FOLDER, NODE_FOLDER, preparePrefix } from './windows/prefix.js';
import { runInWine, stopWine } from './windows/wine.js';

await runScript(async () => {
  const [mode, ...args] = process.argv.slice(2);
  await preparePrefix();
  if (mode !== '--node') return;
  try {
    const env = { WINEPATH: `${NODE_FOLDER};${CLIS_FOLDER}` };
    process.exitCode = await runInWine([`${NODE_FOLDER}\\node.exe`, ...args], { cwd: process.cwd(), env });
  } finally {
    await stopWine();
  }
});
