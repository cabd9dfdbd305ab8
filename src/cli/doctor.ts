import type { Hub } from '../hub/hub.js';
import { redactDeep } from '../policy/redact.js';
import { defineCommand, JSON_OPTION, usageError } from './command.js';
import { checkAgents } from './doctor/agents.js';
import type { Check } from './doctor/check.js';
import { checkMembers } from './doctor/members.js';
import { formatChecks, formatProof } from './doctor/print.js';
import { checkConfigFiles, checkSettings } from './doctor/settings.js';
import { checkSpend } from './doctor/spend.js';
import { checkGit, checkNode, checkRoots, checkRunner, checkSandbox, checkStateFolder } from './doctor/system.js';
import { print, printJson } from './output.js';

export const command = defineCommand({
  usage: '',
  summary: 'Check the CLIs, their logins, the sandbox and the settings, each with its fix.',
  options: {
    prove: {
      type: 'boolean',
      help: 'Also have a scripted model try writes and outside reads through your CLIs. Spends no tokens.',
    },
    verbose: { type: 'boolean', help: "Also list each CLI's routine checks that passed." },
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub, signal }) {
    if (positionals.length > 0) throw usageError('doctor takes no arguments.');
    const checks = await diagnose(hub, signal);
    if (!options.json) print(formatChecks(checks, options));
    if (!options.json && options.prove)
      print('\nA scripted model now tries to break out of each CLI, in a scratch repository.');

    const proof = options.prove ? await (await import('../selftest/prove.js')).prove(hub, signal) : undefined;
    const ok = checks.every(({ status }) => status !== 'fail') && (proof?.ok ?? true);
    if (options.json) printJson({ ok, checks, proof });
    else if (proof) print(`\n${formatProof(proof)}`);
    return ok ? 0 : 1;
  },
});

/** Every check, redacted. None of them asks a model or changes a setting. */
export async function diagnose(hub: Hub, signal: AbortSignal): Promise<Check[]> {
  const [git, agents, sandbox, runner] = await Promise.all([
    checkGit(hub, signal),
    checkAgents(hub, signal),
    checkSandbox(hub),
    checkRunner(hub, signal),
  ]);
  const local = [checkStateFolder(hub), ...checkRoots(hub), ...checkConfigFiles(hub.env), ...checkSettings(hub.env)];
  return redactDeep(hub.redact, [
    checkNode(),
    git,
    ...agents,
    ...checkMembers(hub),
    ...checkSpend(hub),
    sandbox,
    runner,
    ...local,
  ]);
}
