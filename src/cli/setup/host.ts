import type { Hub } from '../../hub/hub.js';
import type { Registration, ServerEntry } from './registration.js';

export interface SetupContext {
  hub: Hub;
  signal: AbortSignal;
}

export interface Step {
  description: string;
  run(): Promise<unknown> | undefined;
}

/** What it takes to bring a host's config to the state asked for. No steps if it is there already. */
export interface Plan {
  steps: Step[];
  /** What to tell the user once the steps are done. */
  notes: string[];
  /** How the host will start the hub, with what was kept from its earlier entry. */
  entry?: ServerEntry;
}

/** Planning changes nothing, so `--print` shows exactly what would run. */
export interface Host {
  add(registration: Registration, context: SetupContext): Plan;
  remove(context: SetupContext): Plan;
}

export function addition(title: string, steps: Step[], entry: ServerEntry, ...notes: string[]): Plan {
  const outcome = steps.length > 0 ? `registered. Restart ${title} to load it` : 'already registered';
  return { steps, entry, notes: [`${title}: the hub is ${outcome}.`, ...notes] };
}

export function removal(title: string, steps: Step[]): Plan {
  return { steps, notes: [`${title}: the hub ${steps.length > 0 ? 'is removed' : 'was not registered'}.`] };
}
