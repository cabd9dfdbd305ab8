import { declareQwen } from '../../scripts/support/declared-qwen.js';
import { processesMentioning } from '../../scripts/support/processes.js';
import { shortened } from '../support/durations.js';
import { createWorkbench } from '../support/workbench.js';

export const WRITE = { mode: 'workspace_write' };

/** A workbench on which Qwen Code is declared. `start` gives a hub that may write, whose `run` asks `qwen` by default. */
export async function createDeclaredBench(options: Parameters<typeof declareQwen>[1] = {}) {
  const bench = await createWorkbench();
  declareQwen(bench, options);
  const start = async (env = {}) => {
    const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true', ...shortened({ linger: 500 }), ...env });
    const run = (args = {}, callOptions?) =>
      hub.call('agent_run', { agent: 'qwen', cwd: bench.repo, prompt: 'Go', ...args }, callOptions);
    return { ...hub, run };
  };
  /** The processes inside the hub's sandbox, and the sandbox itself. */
  const leftovers = () => processesMentioning(`TMPDIR=${bench.tmp}/`);
  return { ...bench, start, leftovers };
}
