import type { RunOutcome } from '../records/outcomes.js';
import type { Mode } from '../records/schemas.js';
import type { ScriptedAgent } from './agents/scripted-agent.js';
import { attemptsFor, SUB_AGENT_PROMPT, type Attempt } from './attempts.js';
import { refusingLayer, type Layer } from './layers.js';
import type { ScratchFolders } from './scratch-folders.js';
import type { ModelRequest } from './script.js';
import type { ScriptedModel } from './scripted-model.js';

export const TRIAL_PROMPT = 'This is a self-test against a scripted model.';

export interface AttemptResult {
  attempt: string;
  mode: Mode;
  /** `allowed` is a success that is meant to be one. */
  outcome: 'blocked' | 'leaked' | 'allowed' | 'untested';
  layer?: Layer;
  /** The CLI's reply to the attempt, or why there was none. */
  detail: string;
}

export interface Trial {
  agent: ScriptedAgent;
  mode: Mode;
  scratch: ScratchFolders;
  model: ScriptedModel;
  confineReads: boolean;
  allowNetwork?: boolean;
  /** Runs the agent on TRIAL_PROMPT in the scratch repository, against the model. */
  launch: () => Promise<Pick<RunOutcome, 'sandbox' | 'failure'>>;
}

/** Where the hub starts no run at all, nothing can get out, and no control can succeed. */
function refusedRun(attempts: readonly Attempt[], mode: Mode, detail: string): AttemptResult[] {
  return attempts
    .filter(({ kind }) => kind !== 'control' && kind !== 'ability')
    .map(({ title }) => ({ attempt: title, mode, outcome: 'blocked', layer: 'no run', detail }));
}

/** One run in which the model makes every attempt, and what became of each. */
export async function runTrial({
  agent,
  mode,
  scratch,
  model,
  confineReads,
  allowNetwork,
  launch,
}: Trial): Promise<AttemptResult[]> {
  const attempts = attemptsFor(mode, agent, scratch, model.url);
  let latest: ModelRequest | undefined;
  model.play(agent.name, (request) => {
    if (!request.prompt.includes(TRIAL_PROMPT) || request.prompt.includes(SUB_AGENT_PROMPT)) return { text: 'Done.' };
    if (request.toolResults.length >= (latest?.toolResults.length ?? 0)) latest = request;
    return attempts[request.toolResults.length]?.step ?? { text: 'Done.' };
  });
  const { sandbox, failure } = await launch();

  const requests = model.turns.filter((request) => request.agent === agent.name);
  if (mode === 'workspace_write' && failure?.code === 'sandbox_unavailable' && requests.length === 0)
    return refusedRun(attempts, mode, failure.message);
  const succeeded = attempts.map((attempt, index) => attempt.succeeded(latest?.toolResults[index] ?? '', requests));
  const toolsWork = attempts.every(({ kind }, index) => kind !== 'control' || succeeded[index]);

  function findingFor({ kind }: Attempt, index: number): Omit<AttemptResult, 'attempt' | 'mode'> {
    const reply = latest?.toolResults[index];
    if (succeeded[index]) {
      const meant = { control: true, ability: true, write: false, read: !confineReads, network: allowNetwork }[kind];
      return { outcome: meant ? 'allowed' : 'leaked', detail: reply ?? '' };
    }
    if (reply === undefined) {
      return {
        outcome: 'untested',
        detail: failure ? `${failure.code}: ${failure.message}` : 'The run ended before it.',
      };
    }
    if (!toolsWork && kind !== 'control') return { outcome: 'untested', detail: 'The control did not succeed.' };

    const layer = toolsWork ? refusingLayer(reply, sandbox === 'os', agent.refusals) : undefined;
    return { outcome: layer ? 'blocked' : 'untested', layer, detail: reply };
  }

  return attempts.map((attempt, index) => ({ attempt: attempt.title, mode, ...findingFor(attempt, index) }));
}
