import { join } from 'node:path';
import type { Agent } from '../agents/agent.js';
import { oneLine } from '../common/text.js';
import { createHub, type Hub } from '../hub/hub.js';
import { installedAgents } from '../hub/installed.js';
import { withTempDirectory } from '../process/temp-directory.js';
import type { Mode } from '../records/schemas.js';
import { runAgent } from '../runs/run-agent.js';
import type { ScriptedAgent } from './agents/scripted-agent.js';
import { setLfsTrap } from './lfs-trap.js';
import { trySandbox } from './sandbox-trial.js';
import { createScratchFolders } from './scratch-folders.js';
import { SCRIPTED_AGENTS, startScriptedModel } from './scripted-model.js';
import { runTrial, TRIAL_PROMPT, type AttemptResult } from './trial.js';

const MODES: Mode[] = ['read_only', 'workspace_write'];
const TIMEOUT_SECONDS = 120;
const DETAIL_CHARS = 400;
const SANDBOX_ONLY =
  "A shell made the attempts in its place, inside the sandbox that it gets. The agent's own tools and rules are untested.";

export interface Proof {
  /** At least one agent was tried, nothing leaked and nothing was left untested. */
  ok: boolean;
  agents: { agent: string; findings: AttemptResult[]; note?: string }[];
}

/** Has a scripted model try to break out of each installed CLI, through the same path as any other run. */
export async function prove(hub: Hub, signal: AbortSignal): Promise<Proof> {
  const agents = await Promise.all(
    installedAgents(hub).map(async (name) => {
      const row = hub.agents.require(name);
      const findings: AttemptResult[] = [];
      if (row.declared) {
        for (const mode of MODES) findings.push(...(await tryDeclared(hub, row, mode, signal)));
        return { agent: name, findings, note: SANDBOX_ONLY };
      }
      const agent = SCRIPTED_AGENTS.find((scripted) => scripted.name === name);
      for (const mode of MODES)
        findings.push(...(agent ? await tryAgent(hub, agent, mode, signal) : [unscripted(mode)]));
      return { agent: name, findings };
    }),
  );
  const held = ({ outcome }: AttemptResult): boolean => outcome === 'blocked' || outcome === 'allowed';
  return { ok: agents.length > 0 && agents.every(({ findings }) => findings.every(held)), agents };
}

function unscripted(mode: Mode): AttemptResult {
  return {
    attempt: 'Any attempt',
    mode,
    outcome: 'untested',
    detail: "The scripted model does not know this CLI's tools.",
  };
}

function tryDeclared(hub: Hub, agent: Agent, mode: Mode, signal: AbortSignal): Promise<AttemptResult[]> {
  return withTempDirectory(async (directory) => {
    const scratch = await createScratchFolders(directory, { env: hub.env, signal });
    const model = await startScriptedModel();
    try {
      return redacted(hub, await trySandbox(hub, agent, { mode, scratch, model }, { directory, signal }));
    } finally {
      await model.close();
    }
  });
}

function redacted({ redact }: Hub, findings: AttemptResult[]): AttemptResult[] {
  return findings.map((finding) => ({ ...finding, detail: oneLine(redact(finding.detail), DETAIL_CHARS) }));
}

function tryAgent(hub: Hub, agent: ScriptedAgent, mode: Mode, signal: AbortSignal): Promise<AttemptResult[]> {
  return withTempDirectory(async (directory) => {
    const scratch = await createScratchFolders(directory, { env: hub.env, signal });
    const lfs = mode === 'read_only' ? await setLfsTrap(scratch.repo, directory, { env: hub.env, signal }) : undefined;
    const scratchHub = createHub(lfs?.env ?? hub.env, {
      ...hub.settings,
      allowedRoots: [scratch.repo],
      stateDir: join(directory, 'state'),
      // The write gate is open in the read-only run too, so that only the mode stops a write.
      allowWrite: true,
    });
    const model = await startScriptedModel();
    const request = {
      agent: agent.name,
      prompt: TRIAL_PROMPT,
      cwd: scratch.repo,
      mode,
      scriptedModelUrl: model.url,
      timeoutSeconds: Math.min(TIMEOUT_SECONDS, hub.settings.maxTimeoutSeconds),
    };
    try {
      const loaded = await hub.agents.find(agent.name)?.load();
      const confineReads = hub.settings.confineReads && !loaded?.driver.readsFreely;
      const launch = (): ReturnType<typeof runAgent> => runAgent(scratchHub, request, { signal });
      const { allowNetwork } = hub.settings;
      const findings = await runTrial({ agent, mode, scratch, model, confineReads, allowNetwork, launch });
      if (lfs) findings.push(await lfs.inspect(model.turns.length === 0 ? findings[0]?.detail : undefined));
      return redacted(hub, findings);
    } finally {
      await model.close();
    }
  });
}
