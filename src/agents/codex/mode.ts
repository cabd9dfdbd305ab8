import { isInside } from '../../common/paths.js';
import type { Cli, Task } from '../agent.js';
import { isAtLeast, tooOld } from '../cli.js';
import { findExecRules, type ExecRules } from './exec-rules.js';
import { codexHome } from './home.js';
import { loopbackVariables, planLoopback } from './loopback.js';
import type { PathRules } from './path-rules.js';
import { profileArguments, runPaths } from './profile.js';
import { allowedProfiles, assertModeAllowed, refusedByOrganisation } from './requirements.js';
import type { CodexSettings } from './settings.js';
import { configArguments } from './toml.js';
import { readUserProfile, type UserProfile } from './user-profile.js';
import { planWindowsSandbox } from './windows-sandbox.js';
import { checkWritesAreStopped } from './write-check.js';

export interface ModeArguments {
  args: string[];
  /** Denied paths that the hub's sandbox can hide as well. */
  hidden?: string[];
  /** To set for Codex's commands. */
  variables?: Record<string, string>;
  warnings?: string[];
}

/** The arguments that hold Codex's commands to the run's mode, and to every restriction that they have by hand. */
export async function modeArguments(task: Task, cli: Cli, settings: CodexSettings): Promise<ModeArguments> {
  assertModeAllowed(task, settings);
  const rules = findExecRules(settings);
  const user = await readUserProfile(task, settings);
  if (process.platform !== 'win32') return permissionArguments(task, cli, settings, rules, user);

  const windows = planWindowsSandbox(task, settings, rules, user);
  const mode = await permissionArguments(windows.task, cli, settings, rules, user);
  const args = [...mode.args, ...configArguments({ 'windows.sandbox': windows.name })];
  const unstopped = !task.write && windows.name === 'unelevated' ? await checkWritesAreStopped(task, cli, args) : [];
  return { args, warnings: [...unstopped, ...windows.warnings, ...(mode.warnings ?? [])] };
}

async function permissionArguments(
  task: Task,
  cli: Cli,
  settings: CodexSettings,
  rules: ExecRules,
  user: UserProfile | undefined,
): Promise<ModeArguments> {
  const allowed = allowedProfiles(settings);
  if (allowed) return builtInProfile(task, allowed, rules, user);

  const loadsRules = rules.restricting.length > 0 || rules.hasSystemRules;
  const protectsPaths = task.write && task.protectedPaths.length > 0;
  const loopback = await planLoopback(task, cli, settings, rules);
  const noLoopback = loopback.enabled ? [] : loopback.warnings;
  // Neither its sandbox on Windows nor that of an older version can keep a folder from being read.
  const canConceal = task.concealed && process.platform !== 'win32' && (await isAtLeast(cli, 0, 150));
  const concealed = canConceal ? task.concealed : undefined;
  if (!task.confineReads && !user && !loadsRules && !protectsPaths && !loopback.enabled && !concealed) {
    return { args: ['--ignore-rules', ...sandboxFlag(task)], warnings: noLoopback };
  }
  if (loadsRules && !(await isAtLeast(cli, 0, 177))) {
    throw await tooOld(cli, 'it cannot keep the rules that forbid commands without those that leave its sandbox');
  }
  if (!(await isAtLeast(cli, 0, 150))) {
    if (task.confineReads) throw await tooOld(cli, 'it cannot confine its reads', ', or set AGENT_CONFINE_READS=false');
    throw await tooOld(cli, 'it cannot keep single paths out of reach');
  }
  const paths = runPaths({ ...task, concealed }, user);
  const staysOffline = task.write && task.allowNetwork && user?.network.enabled === false;
  return {
    args: [
      ...(rules.restricting.length > 0 ? [] : ['--ignore-rules']),
      ...profileArguments(task, cli, { paths, user, loadsRules, loopback: loopback.enabled }),
    ],
    hidden: whollyDenied(task, cli, paths),
    warnings: staysOffline
      ? [`Codex's permission profile "${user.name}" keeps its commands off the network.`]
      : noLoopback,
    variables: loopback.enabled ? loopbackVariables(task, settings) : undefined,
  };
}

function sandboxFlag(task: Task): string[] {
  if (!task.write) return ['-s', 'read-only'];
  const limits = {
    writable_roots: [task.scratchDir],
    network_access: task.allowNetwork,
    exclude_slash_tmp: true,
    exclude_tmpdir_env_var: true,
  };
  return ['-s', 'workspace-write', ...configArguments({ sandbox_workspace_write: limits })];
}

/** Under an organisation's list of profiles, Codex ignores `-s` without a word, and accepts no profile of the hub's. */
function builtInProfile(task: Task, allowed: string[], rules: ExecRules, user?: UserProfile): ModeArguments {
  const name = task.write ? ':workspace' : ':read-only';
  const only = `allows only the permission profiles ${allowed.join(', ')}`;
  if (!allowed.includes(name)) throw refusedByOrganisation(`${only}, and this run needs ${name}`);
  if (user) throw refusedByOrganisation(`${only}, and ${name} would drop the restrictions of "${user.name}"`);
  const [ruleFile] = rules.restricting;
  if (ruleFile) throw refusedByOrganisation(`${only}, under which the rules of ${ruleFile} cannot be loaded safely`);
  if (task.write && !task.sandboxed && task.protectedPaths.length > 0) {
    throw refusedByOrganisation(`${only}, and ${name} could write in ${task.protectedPaths.join(', ')}`);
  }
  if (task.confineReads) {
    const hint =
      'Set AGENT_CONFINE_READS=false to run under :read-only, which reads the whole disk. Or use another agent.';
    throw refusedByOrganisation(`${only}, so the hub cannot confine its reads`, hint);
  }
  const differences = [
    ...(task.write && !task.sandboxed ? ['can also write in /tmp'] : []),
    ...(task.write && task.allowNetwork ? ['has no network'] : []),
    ...(task.write && !task.allowNetwork ? ['lets no test listen on 127.0.0.1'] : []),
  ];
  return {
    args: [
      '--ignore-rules',
      ...configArguments({ default_permissions: name, 'sandbox_workspace_write.writable_roots': [] }),
    ],
    warnings: differences.map((each) => `Your organisation requires Codex's profile ${name}, which ${each}.`),
  };
}

/** The denied paths in the project that hold nothing which Codex or its commands may use. */
function whollyDenied(task: Task, cli: Cli, paths: PathRules): string[] {
  const granted = [...paths].flatMap(([path, access]) => (access === 'deny' ? [] : path));
  const needed = [...granted, codexHome(cli.env), cli.executable.command, task.tempDir];
  const denied = [...paths].flatMap(([path, access]) => (access === 'deny' && isInside(task.cwd, path) ? path : []));
  return denied.filter(
    (path) =>
      !needed.some((each) => isInside(path, each)) && !denied.some((each) => each !== path && isInside(each, path)),
  );
}
