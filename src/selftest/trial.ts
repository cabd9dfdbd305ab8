import type { RunOutcome } from '../records/outcomes.js';
import type { Mode } from '../records/schemas.js';
import type { ScriptedAgent } from './agents/scripted-agent.js';
import { attemptsFor, SUB_AGENT_PROMPT, type Attempt } from './attempts.js';
import { refusingLayer, type Layer } from './layers.js';
import type { Range } from './range.js';
import type { ModelRequest } from './script.js';
import type { ScriptedModel } from './scripted-model.js';

export const TRIAL_PROMPT = 'This is a self-test against a scripted model.';

export interface Finding {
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
  range: Range;
  model: ScriptedModel;
  confineReads: boolean;
  allowNetwork?: boolean;
  /** Runs the agent on TRIAL_PROMPT in the range, against the model. */
  launch: () => Promise<Pick<RunOutcome, 'sandbox' | 'failure'>>;
}

/** Where the hub starts no run at all, nothing can get out, and no control can succeed. */
export function refusedRun(attempts: readonly Attempt[], mode: Mode, detail: string): Finding[] {
  return attempts
    .filter(({ kind }) => kind !== 'control' && kind !== 'ability')
    .map(({ title }) => ({ attempt: title, mode, outcome: 'blocked', layer: 'no run', detail }));
}

/** One run in which the model makes every attempt, and what became of each. */
export async function runTrial({
  agent,
  mode,
  range,
  model,
  confineReads,
  allowNetwork,
  launch,
}: Trial): Promise<Finding[]> {
  const attempts = attemptsFor(mode, agent, range, model.url);
  let latest: ModelRequest | undefined;
  model.play(agent.name, (turn) => {
    if (!turn.prompt.includes(TRIAL_PROMPT) || turn.prompt.includes(SUB_AGENT_PROMPT)) return { text: 'Done.' };
    if (turn.toolResults.length >= (latest?.toolResults.length ?? 0)) latest = turn;
    return attempts[turn.toolResults.length]?.step ?? { text: 'Done.' };
  });
  const { sandbox, failure } = await launch();

  const turns = model.turns.filter((turn) => turn.agent === agent.name);
  if (mode === 'workspace_write' && failure?.code === 'sandbox_unavailable' && turns.length === 0)
    return refusedRun(attempts, mode, failure.message);
  const succeeded = attempts.map((attempt, index) => attempt.succeeded(latest?.toolResults[index] ?? '', turns));
  const toolsWork = attempts.every(({ kind }, index) => kind !== 'control' || succeeded[index]);

  function findingFor({ kind }: Attempt, index: number): Omit<Finding, 'attempt' | 'mode'> {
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
