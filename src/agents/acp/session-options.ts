import { RequestError, type ClientContext } from '@agentclientprotocol/sdk';
import { HubError } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import { errorText } from '../../parsers/acp-failure.js';
import { findChoice, modelEvents, nameOf, selectorIn, type Selector } from '../../parsers/acp-options.js';
import type { AgentEvent } from '../../parsers/events.js';
import type { Task } from '../agent.js';

/** The usual name of the mode in which an agent asks before it changes a file or runs a command. */
const ASKING_MODE = 'default';
const MAX_NAMED_CHOICES = 20;

interface Session {
  agent: ClientContext;
  sessionId: string;
  /** The reply that opened it. */
  opened: JsonObject;
  name: string;
}

/** Chooses the mode, the model and the effort. Throws if the model cannot be chosen, and warns of the other two. */
export async function setUpSession(session: Session, { model, effort }: Task): Promise<AgentEvent[]> {
  const { opened, name } = session;
  const events: AgentEvent[] = [];
  const warn = (message: string): void => void events.push({ type: 'warning', message });

  const modes = selectorIn(opened, 'mode');
  if (modes.current !== ASKING_MODE && findChoice(modes, ASKING_MODE)) {
    const refusal = await select(session, modes, ASKING_MODE);
    if (refusal !== undefined) warn(`${name} stayed in its mode "${modes.current ?? ''}": ${refusal}`);
  }
  if (model !== undefined) {
    const models = selectorIn(opened, 'model');
    const refusal = await select(session, models, model);
    if (refusal !== undefined) {
      const hint = `Name a model that it offers, or choose one in its own config or in the command of [agents.${name}].`;
      throw new HubError('invalid_argument', `${name} cannot use the model "${model}": ${refusal}`, hint);
    }
    events.push(...modelEvents({ ...models, current: findChoice(models, model)?.id ?? model }));
  }
  if (effort !== undefined) {
    const levels = selectorIn(opened, 'thought_level');
    const refusal = levels.configId === undefined ? 'It has no such setting.' : await select(session, levels, effort);
    if (refusal !== undefined) warn(`The effort "${effort}" was left out for ${name}. ${refusal}`);
  }
  return events;
}

/** Resolves to the reason why `wanted` was not chosen, if it was not. */
async function select({ agent, sessionId }: Session, selector: Selector, wanted: string): Promise<string | undefined> {
  const { category, configId, choices } = selector;
  const listed = findChoice(selector, wanted)?.id;
  const offered = choices.length > 0 ? `It offers ${choices.slice(0, MAX_NAMED_CHOICES).map(nameOf).join(', ')}.` : '';
  if (configId !== undefined && listed === undefined) return offered || 'It offers none.';
  const value = listed ?? wanted;
  try {
    if (configId !== undefined) await agent.request('session/set_config_option', { sessionId, configId, value });
    else if (category === 'mode') await agent.request('session/set_mode', { sessionId, modeId: value });
    // `session/set_model` is not in the stable schema. Some agents take a name there that they do not list.
    else await agent.request('session/set_model', { sessionId, modelId: value });
    return undefined;
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    return `${errorText(error).replace(/\.?$/, '.')} ${offered}`.trim();
  }
}
