// Codex's commands cannot listen while their network is off. With its network proxy on, each gets a network namespace
// whose only way out is that proxy, and the proxy refuses every host that no config allows.
import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { asObject, asString, isObject } from '../../common/json.js';
import { findSystemProgram } from '../../process/find-program.js';
import type { Cli, Task } from '../agent.js';
import { askCli, isAtLeast } from '../cli.js';
import { writeShellStartup } from '../shell-startup.js';
import type { ExecRules } from './exec-rules.js';
import { knownFeatures } from './features.js';
import { sandboxTrialArguments } from './sandbox-trial-arguments.js';
import type { CodexSettings } from './settings.js';
import { configArguments, type Config } from './toml.js';

export const LOOPBACK_NETWORK: Config = { enabled: true, allow_local_binding: true, enable_socks5: false };
export const PROXY_ON: Config = { 'features.network_proxy': true };

const OWN_NAMESPACE = '/proc/self/ns/net';
const UNSET_PROXIES = String.raw`unset $(env | sed -n 's/^\([A-Za-z_]*[Pp][Rr][Oo][Xx][Yy][A-Za-z_]*\)=.*/\1/p')`;

export type LoopbackPlan = { enabled: true } | { enabled: false; warnings: string[] };

/** Whether a run's commands can be given a loopback of their own, and nothing more. */
export async function planLoopback(
  task: Task,
  cli: Cli,
  settings: CodexSettings,
  rules: ExecRules,
): Promise<LoopbackPlan> {
  // On macOS the same settings would open the host's own loopback.
  const isWanted = task.write && !task.allowNetwork && process.platform === 'linux';
  if (!isWanted || !(await knownFeatures(cli)).includes('network_proxy') || !(await isAtLeast(cli, 0, 177)))
    return { enabled: false, warnings: [] };
  const obstacle = configObstacle(settings, rules) ?? (await probeObstacle(task, cli));
  return obstacle === undefined ? { enabled: true } : { enabled: false, warnings: [noLoopback(obstacle)] };
}

function noLoopback(reason: string): string {
  return `Codex's commands could not run a test that listens on 127.0.0.1, because ${reason}.`;
}

/** Codex merges each of these into the proxy's policy, and the command line cannot take a host off its list. */
function configObstacle({ requirements, managed, features }: CodexSettings, rules: ExecRules): string | undefined {
  const switches = [requirements.featureRequirements, ...managed.map((layer) => layer.features)].map(asObject);
  if (requirements.network != null || switches.some((each) => 'network_proxy' in each))
    return "your organisation's config decides about its network proxy";
  if (
    features.some(({ network_proxy: proxy }) => isObject(proxy) && Object.keys(proxy).some((key) => key !== 'enabled'))
  )
    return 'the settings under features.network_proxy in its config could let them reach other hosts';
  return rules.networkRuleFile && `a network_rule in ${rules.networkRuleFile} could let them reach other hosts`;
}

/** A Codex that ignored its proxy would take the same profile for the whole network, so the namespace is looked at. */
async function probeObstacle({ runId, scratchDir }: Task, cli: Cli): Promise<string | undefined> {
  const name = `probe_${runId.replaceAll('-', '')}`;
  const profile = { filesystem: { '/': 'read' }, network: LOOPBACK_NETWORK };
  const options = configArguments({ ...PROXY_ON, default_permissions: name, [`permissions.${name}`]: profile });
  const command = [findSystemProgram('readlink', cli.env) ?? 'readlink', OWN_NAMESPACE];
  const seen = (await askCli(cli, sandboxTrialArguments(options, command), { tempDir: scratchDir })).stdout.trim();
  const isOwn = /^net:\[\d+\]$/.test(seen) && seen !== readlinkSync(OWN_NAMESPACE);
  return isOwn ? undefined : 'its sandbox did not give them a network of their own';
}

export function startupFolder({ tempDir }: Task): string {
  return join(tempDir, 'shell-startup');
}

/**
 * Codex points every command at its proxy, and throws away the output of one that the proxy has refused anything, such
 * as npm's look for an update. These variables have bash and zsh forget the proxy, and keep npm from looking under `sh`.
 */
export function loopbackVariables(task: Task, { config }: CodexSettings): Record<string, string> {
  const { set } = asObject(config.shell_environment_policy);
  const users = { BASH_ENV: asString(asObject(set).BASH_ENV), ZDOTDIR: asString(asObject(set).ZDOTDIR) };
  return { ...writeShellStartup(startupFolder(task), UNSET_PROXIES, users), npm_config_update_notifier: 'false' };
}
