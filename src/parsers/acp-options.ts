import { asArray, asObject, asString, type JsonObject } from '../common/json.js';
import type { AgentEvent } from './events.js';

interface Choice {
  id: string;
  name?: string;
}

/** One thing that an ACP session lets its client choose. */
export interface Selector {
  category: 'mode' | 'model' | 'thought_level';
  /** Absent where the agent lists its modes or models in the older way, or not at all. */
  configId?: string;
  current?: string;
  choices: Choice[];
}

const OLDER_FIELDS = {
  mode: ['modes', 'currentModeId', 'availableModes'],
  model: ['models', 'currentModelId', 'availableModels'],
  thought_level: ['', '', ''],
} as const;
/** Names under which an agent picks a model by itself. */
const MODEL_ALIAS = /^(?:auto(?:-.*)?|default)$/i;

/** `session` is the reply that opened a session, or an update of its options. */
export function selectorIn(session: JsonObject, category: Selector['category']): Selector {
  const option = asArray(session.configOptions)
    .map(asObject)
    .find((each) => (each.category ?? each.id) === category);
  if (option) {
    const ungrouped = asArray(option.options).flatMap((each) => asObject(each).options ?? each);
    const [configId, current] = [asString(option.id), asString(option.currentValue)];
    return { category, configId, current, choices: choicesIn(ungrouped) };
  }
  const [field, current, available] = OLDER_FIELDS[category];
  const state = asObject(session[field]);
  return { category, current: asString(state[current]), choices: choicesIn(asArray(state[available])) };
}

export function findChoice({ choices }: Selector, wanted: string): Choice | undefined {
  return (
    choices.find(({ id }) => id === wanted) ?? choices.find(({ name }) => name?.toLowerCase() === wanted.toLowerCase())
  );
}

/** The id, unless that is the agent's own code for it, such as Qwen Code's `$runtime|openai|NAME(openai)`. */
export function nameOf({ id, name = id }: Choice): string {
  return /^[\w./:@-]+$/.test(id) ? id : name;
}

export function modelEvents(models: Selector): AgentEvent[] {
  if (!models.current || MODEL_ALIAS.test(models.current)) return [];
  return [{ type: 'model', name: nameOf(findChoice(models, models.current) ?? { id: models.current }) }];
}

function choicesIn(list: unknown[]): Choice[] {
  return list.map(asObject).flatMap(({ value, modelId, id: modeId, name }) => {
    const id = asString(value ?? modelId ?? modeId);
    return id === undefined ? [] : { id, name: asString(name) };
  });
}
