import { parseArgs } from 'node:util';
import { paint, print, printError } from '../src/cli/output.js';
import { oneLine } from '../src/common/text.js';
import { withRelativePaths } from './demo/activity.js';
import { compare, withDemoHub } from './demo/demo-hub.js';
import { SCENARIO, WORKSPACE } from './demo/scenario.js';
import { showComparison } from './demo/show.js';
import { showSolve } from './demo/solve.js';
import { buildHub, prepare } from './support/prepare.js';
import { runScript } from './support/run-script.js';

const PROGRESS_CHARS = 110;

await runScript(async () => {
  const { live } = parseArgs({ options: { live: { type: 'boolean' } } }).values;
  const model = live ? 'live' : 'scripted';
  await (live ? buildHub() : prepare());

  print(`${paint('bold', SCENARIO.title)}\nCalling agent_compare over MCP on ${SCENARIO.workspaceLabel}, read-only.`);
  const onProgress = ({ message = '' }): void =>
    printError(paint('dim', `  ${oneLine(withRelativePaths(message, WORKSPACE), PROGRESS_CHARS)}`, process.stderr));
  const comparison = await withDemoHub(model, WORKSPACE, (hub) => compare(hub, WORKSPACE, { onProgress }));
  showComparison(comparison, model, WORKSPACE);
  if (live) return;
  await showSolve();
  print('\nTo run the comparison with your own CLIs and logins: npm run demo -- --live');
});
