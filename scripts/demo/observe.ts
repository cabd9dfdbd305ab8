import { dirname } from 'node:path';
import { asObject, type JsonObject } from '../../src/common/json.js';
import { treeHash } from '../support/tree-hash.js';
import { compare, withDemoHub, type Comparison } from './demo-hub.js';
import { SCENARIO, type ModelKind } from './scenario.js';

/** What the hub did with the scenario, and with calls that it must refuse. */
export interface Observation {
  model: ModelKind;
  workspace: string;
  health: JsonObject;
  refusals: Record<'relative' | 'outside' | 'write', unknown>;
  comparison: Comparison;
  unchanged: boolean;
}

export function observe(model: ModelKind, workspace: string): Promise<Observation> {
  return withDemoHub(model, workspace, async (hub) => {
    const errorCode = async (args: JsonObject): Promise<unknown> =>
      asObject(asObject(await hub.call('codex_run', { prompt: SCENARIO.prompt, ...args })).error).code;

    const before = treeHash(workspace);
    const health = asObject(await hub.call('agent_health'));
    const refusals = {
      relative: await errorCode({ cwd: SCENARIO.workspaceLabel }),
      outside: await errorCode({ cwd: dirname(workspace) }),
      write: await errorCode({ cwd: workspace, mode: 'workspace_write' }),
    };
    const comparison = await compare(hub, workspace);
    return { model, workspace, health, refusals, comparison, unchanged: treeHash(workspace) === before };
  });
}
