// The two things that `setup` does with its plans. Each gives its own fields of the JSON result.
import type { JsonObject } from '../../common/json.js';
import type { Hub } from '../../hub/hub.js';
import { NAME } from '../../package.js';
import { print } from '../output.js';
import { formatVerdict, runDoctor } from './final-check.js';
import { variablesInUse } from './forwarded.js';
import type { Plan, SetupContext, Step } from './host.js';
import { gateNotes, serverEntry, type Registration } from './registration.js';

/** Prints redacted text, unless the result is to be JSON. */
type Say = (text: string) => void;

/** Each host's notes follow its own steps, so a failure with a later host does not hide that this one was changed. */
export async function runSteps(
  programSteps: Step[],
  plans: Plan[],
  { json = false, verbose = false }: { json?: boolean; verbose?: boolean },
  context: SetupContext,
  say: Say,
): Promise<JsonObject> {
  for (const step of programSteps) {
    say(step.description);
    await step.run();
  }
  for (const { steps, notes } of plans) {
    for (const step of steps) {
      if (verbose) say(step.description);
      await step.run();
    }
    for (const note of notes) say(note);
  }
  const gate = new Set(plans.flatMap(({ entry }) => (entry ? gateNotes(entry) : [])));
  for (const note of gate) say(note);

  const entry = plans[0]?.entry;
  const doctor = entry && (await runDoctor(entry, context));
  if (entry && !json) print(`\n${formatVerdict(doctor, { verbose })}`);
  return { notes: [...plans.flatMap(({ notes }) => notes), ...gate], doctor };
}

export function showSteps(steps: Step[], forOtherHosts: Registration | undefined, hub: Hub, say: Say): JsonObject {
  for (const { description } of steps) say(description);
  const entry = forOtherHosts && serverEntry(forOtherHosts);
  const otherHosts = entry && { mcpServers: { [NAME]: entry } };
  if (entry) {
    say(`For other hosts:\n${JSON.stringify(otherHosts, null, 2)}`);
    const needed = variablesInUse(hub).filter((name) => !(name in entry.env));
    if (needed.length > 0)
      say(`A desktop host may not pass these on, so add those you need to "env": ${needed.join(', ')}.`);
  }
  say(steps.length > 0 ? 'Nothing was changed.' : 'There is nothing to change.');
  return { otherHosts };
}
