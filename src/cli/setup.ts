import { BUILT_IN_AGENTS } from '../agents/table.js';
import { HubError } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import type { Hub } from '../hub/hub.js';
import { NAME } from '../package.js';
import { createRedactor, redactDeep, type Redact } from '../policy/redact.js';
import { defineCommand, JSON_OPTION, usageError } from './command.js';
import { plain, print, printJson } from './output.js';
import { claudePlugin } from './setup/claude-plugin.js';
import { claude } from './setup/claude.js';
import { codex } from './setup/codex.js';
import { runDoctor } from './setup/final-check.js';
import { variablesInUse } from './setup/forwarded.js';
import { installedHosts } from './setup/host-program.js';
import type { Host, SetupContext } from './setup/host.js';
import { opencode } from './setup/opencode.js';
import { stableProgram } from './setup/program.js';
import { asSettings, describeRegistration, gateNotes, serverEntry } from './setup/registration.js';

const HOSTS: Record<string, Host> = { claude, codex, opencode };

export const command = defineCommand({
  usage: `[${Object.keys(HOSTS).join('|')}] [--root DIR]`,
  summary: 'Register the hub with a host, or with each one that is installed, then run doctor.',
  options: {
    root: {
      type: 'string',
      multiple: true,
      value: 'DIR',
      help: "A directory that agents may work in. Repeatable. Replaces the config file's roots.",
    },
    'allow-write': { type: 'boolean', help: 'Let agents change files when a call asks for it.' },
    env: { type: 'string', multiple: true, value: 'NAME=VALUE', help: 'A further setting for the hub. Repeatable.' },
    plugin: { type: 'boolean', help: 'Claude Code: install the plugin, whose root is the open project.' },
    print: { type: 'boolean', help: 'Only show what would be done. With no host, also the JSON for other hosts.' },
    remove: { type: 'boolean', help: "Take the hub out of the host's config." },
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub, signal }) {
    const context = { hub, signal };
    const hosts = chooseHosts(positionals, options, context);
    const program = stableProgram();
    const registration = options.remove ? undefined : describeRegistration(program.root, options);

    // Every host is planned before any is changed, so a config that cannot be read stops the whole.
    const plans = hosts.map((host) => (registration ? host.add(registration, context) : host.remove(context)));
    const steps = [...(registration ? program.steps : []), ...plans.flatMap((plan) => plan.steps)];
    const redact = redactorFor(hub, [registration?.extraEnv, ...plans.map((plan) => plan.entry?.env)]);
    const say = (text: string): void => {
      if (!options.json) print(plain(redact(text)));
    };
    const result: JsonObject = { ok: true, steps: steps.map((step) => step.description) };
    for (const step of steps) {
      say(step.description);
      if (!options.print) await step.run();
    }

    if (options.print) {
      if (registration && positionals.length === 0 && !options.plugin) {
        const entry = serverEntry(registration);
        result.otherHosts = { mcpServers: { [NAME]: entry } };
        say(`For other hosts:\n${JSON.stringify(result.otherHosts, null, 2)}`);
        const needed = variablesInUse(hub).filter((name) => !(name in entry.env));
        if (needed.length > 0)
          say(`A desktop host may not pass these on, so add those you need to "env": ${needed.join(', ')}.`);
      }
      say(steps.length > 0 ? 'Nothing was changed.' : 'There is nothing to change.');
    } else {
      const gate = new Set(plans.flatMap(({ entry }) => (entry ? gateNotes(entry) : [])));
      const notes = [...plans.flatMap((plan) => plan.notes), ...gate];
      notes.forEach((note) => say(note));
      result.notes = notes;
      const entry = plans[0]?.entry;
      if (entry) result.doctor = await runDoctor(entry, options.json, context);
    }
    if (options.json) printJson(redactDeep(redact, result));
    return 0;
  },
});

function chooseHosts(
  named: string[],
  options: Partial<Record<'plugin' | 'remove' | 'print', boolean>>,
  context: SetupContext,
): Host[] {
  const names = [...new Set(named.map((name) => name.toLowerCase()))];
  const unknown = names.find((name) => !Object.hasOwn(HOSTS, name));
  if (unknown !== undefined)
    throw usageError(
      `"${unknown}" is not one of ${Object.keys(HOSTS).join(', ')}. Each directory needs its own --root.`,
    );
  if (options.plugin && names.some((name) => name !== 'claude')) throw usageError('Only claude takes --plugin.');
  if (options.plugin) return [claudePlugin];

  const chosen = names.length > 0 ? names : installedHosts(context.hub);
  const hosts = Object.entries(HOSTS)
    .filter(([name]) => chosen.includes(name))
    .flatMap(([, host]) => (host === claude && options.remove ? [claude, claudePlugin] : [host]));
  if (hosts.length > 0 || options.print) return hosts;
  throw new HubError(
    'setup_failed',
    `None of ${Object.keys(HOSTS).join(', ')} is installed.`,
    `Install one, or add the JSON of \`setup --print\` to another host. ${BUILT_IN_AGENTS.map(({ title, install }) => `${title}: \`${install}\`.`).join(' ')}`,
  );
}

/** An entry may hold keys that are not in the hub's own environment. */
function redactorFor(hub: Hub, entries: (JsonObject | undefined)[]): Redact {
  const redactors = [...entries.map((env = {}) => createRedactor(asSettings(env))), hub.redact];
  return (text) => redactors.reduce((current, redact) => redact(current), text);
}
