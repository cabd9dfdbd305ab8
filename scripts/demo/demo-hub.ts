import type { Env } from '../../src/config/setting.js';
import type { MemberResult } from '../../src/tools/results/to-result.js';
import { connectHub, type CallOptions, type HubClient } from '../support/hub-client.js';
import { createStage } from '../support/stage.js';
import { AGENT_IDS, POLICY, SCENARIO, type DemoAgent, type ModelKind } from './scenario.js';
import { scriptedReview } from './scripted-review.js';

export type Comparison = { runId: string; note: string } & Record<DemoAgent, MemberResult>;

/** Runs `use` with the built hub under the demo's policy: on the pinned CLIs if scripted, else on the person's own. */
export async function withDemoHub<Result>(
  model: ModelKind,
  workspace: string,
  use: (hub: HubClient) => Promise<Result>,
): Promise<Result> {
  const stage = model === 'scripted' ? await createStage() : undefined;
  let hub: HubClient | undefined;
  try {
    for (const agent of AGENT_IDS) stage?.model.play(agent, scriptedReview(agent, workspace));
    hub = await connectHub({ ...(stage?.env ?? process.env), ...policyEnv(workspace) }, { readsEnvFile: !stage });
    return await use(hub);
  } finally {
    await hub?.close();
    await stage?.close();
  }
}

export async function compare(hub: HubClient, workspace: string, options?: CallOptions): Promise<Comparison> {
  return (await hub.call('agent_compare', { prompt: SCENARIO.prompt, cwd: workspace }, options)) as Comparison;
}

function policyEnv(workspace: string): Env {
  return {
    AGENT_ALLOWED_ROOTS: workspace,
    AGENT_PROJECT_ROOT: '',
    AGENT_ALLOW_WRITE: String(POLICY.writeAllowed),
    AGENT_MAX_CONCURRENCY: String(POLICY.maxConcurrency),
    AGENT_MAX_OUTPUT_BYTES: String(POLICY.maxOutputBytes),
    AGENT_TOOLSETS: 'agents',
    // The person's own settings may turn stdio off or open a listener.
    ADVISOR_TRANSPORT: 'stdio',
    MCP_STDIO: 'true',
    MCP_HTTP: 'false',
  };
}
