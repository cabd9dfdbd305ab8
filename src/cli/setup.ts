import { BUILT_IN_AGENTS } from '../agents/table.js';
import { HubError } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import type { Hub } from '../hub/hub.js';
import { createRedactor, redactDeep, type Redact } from '../policy/redact.js';
import { defineCommand, JSON_OPTION, usageError } from './command.js';
import { plain, print, printJson } from './output.js';
import { claudePlugin } from './setup/claude-plugin.js';
import { claude } from './setup/claude.js';
import { codex } from './setup/codex.js';
import { installedHosts } from './setup/host-program.js';
import type { Host, SetupContext } from './setup/host.js';
import { opencode } from './setup/opencode.js';
import { stableProgram } from './setup/program.js';
import { asSettings, describeRegistration } from './setup/registration.js';
import { runSteps, showSteps } from './setup/steps.js';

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
    verbose: { type: 'boolean', help: "Also print each step, and doctor's checks that passed." },
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub, signal }) {
    const context = { hub, signal };
    const hosts = chooseHosts(positionals, options, context);
    const program = stableProgram();
    const registration = options.remove ? undefined : describeRegistration(program.root, options);

    // Every host is planned before any is changed, so a config that cannot be read stops the whole.
    const plans = hosts.map((host) => (registration ? host.add(registration, context) : host.remove(context)));
    const programSteps = registration ? program.steps : [];
    const steps = [...programSteps, ...plans.flatMap((plan) => plan.steps)];
    const redact = redactorFor(hub, [registration?.extraEnv, ...plans.map((plan) => plan.entry?.env)]);
    const say = (text: string): void => {
      if (!options.json) print(plain(redact(text)));
    };
    const result = options.print
      ? showSteps(steps, positionals.length === 0 && !options.plugin ? registration : undefined, hub, say)
      : await runSteps(programSteps, plans, options, context, say);
    if (options.json)
      printJson(redactDeep(redact, { ok: true, steps: steps.map(({ description }) => description), ...result }));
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
