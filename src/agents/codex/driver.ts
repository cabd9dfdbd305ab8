import { basename, dirname } from 'node:path';
import { asObject, asString, parseJson } from '../../common/json.js';
import { createCodexParser } from '../../parsers/codex.js';
import { RUN_MARKER } from '../../process/tree.js';
import { UUID, type Cli, type Driver, type Launch, type Task } from '../agent.js';
import { askCli, askCliOnce, isAtLeast, probeFailure, tooOld } from '../cli.js';
import { codexAccess } from './access.js';
import { storedThreadUsage } from './thread-usage.js';
import { toml, type TomlValue } from './toml.js';

type Config = Record<string, TomlValue>;

/** Each of these runs something outside the sandbox, or keeps a run from ending. */
const FEATURES_OFF = [
  'hooks',
  'codex_hooks',
  'plugins',
  'apps',
  'multi_agent',
  'computer_use',
  'browser_use',
  'image_generation',
  'skill_mcp_dependency_install',
  'shell_snapshot',
  'unbounded_connection_retries',
];
const BASIC_VARIABLES = 'HOME PATH SHELL USER LOGNAME USERNAME LANG LC_* TMPDIR TEMP TMP SYSTEMROOT PATHEXT'.split(' ');

export const driver: Driver = {
  hasOwnSandbox: true,
  // Codex takes any other id for a thread name, and silently starts a new thread.
  sessionIdPattern: UUID,
  createParser: createCodexParser,
  prepare,

  async checkVersion(cli) {
    if ((await askCliOnce(cli, ['exec', '--help'])).includes('--ignore-rules')) return;
    throw await tooOld(cli, 'without --ignore-rules, an allow rule lets it write');
  },

  async hasLogin(cli) {
    return (await askCli(cli, ['login', 'status'])).exitCode === 0 || Boolean(cli.env.CODEX_API_KEY);
  },

  restarts: [
    { cause: /database is locked/i, pausesMs: [200, 400, 800] },
    // Codex gives up on the first 429 that has no Retry-After.
    { cause: /last status: 429/, pausesMs: [1500, 4000] },
  ],

  resultFields: ({ sessionId, commands, fileChanges }) => ({ threadId: sessionId, commands, fileChanges }),
};

async function prepare(task: Task, cli: Cli): Promise<Launch> {
  const [features, servers, sandbox] = await Promise.all([
    disabledFeatures(cli),
    disabledServers(task, cli),
    sandboxArguments(task, cli),
  ]);
  const config: Config = {
    approval_policy: 'never',
    ...servers,
    notify: [],
    ...features,
    web_search: 'disabled',
    'analytics.enabled': false,
    // They are about Codex itself, and take a twentieth of a short turn to load.
    'skills.bundled.enabled': false,
    allow_login_shell: false,
    ...commandEnvironment(task),
    ...(task.effort && { model_reasoning_effort: task.effort }),
    ...(task.scriptedModelUrl && scriptedProvider(task.scriptedModelUrl)),
  };
  const { session } = task;
  return {
    // Options must come before `resume`, and all of them again on every turn.
    args: [
      ...['exec', '--json', '--skip-git-repo-check', '--ignore-rules', '-C', task.cwd],
      ...sandbox,
      ...configArguments(config),
      ...(task.model ? ['-m', task.model] : []),
      ...(session ? ['resume', session.id] : []),
      '-',
    ],
    // Only this log says how long Codex waits before a retry.
    env: { RUST_LOG: 'error,codex_core::responses_retry=warn' },
    cwd: task.cwd,
    input: task.prompt,
    access: task.sandboxed ? codexAccess(cli.env, {}) : undefined,
    usageBefore: session && ((await storedThreadUsage(session.id, cli.env)) ?? session.usageTotal ?? 'unknown'),
  };
}

function configArguments(config: Config): string[] {
  return Object.entries(config).flatMap(([key, value]) => ['-c', `${key}=${toml(value)}`]);
}

async function sandboxArguments(task: Task, cli: Cli): Promise<string[]> {
  if (task.write) {
    const limits = {
      writable_roots: [task.scratchDir],
      network_access: task.allowNetwork,
      exclude_slash_tmp: true,
      exclude_tmpdir_env_var: true,
    };
    return ['-s', 'workspace-write', ...configArguments({ sandbox_workspace_write: limits })];
  }
  if (!task.confineReads) return ['-s', 'read-only'];
  if (!(await isAtLeast(cli, 0, 150))) {
    throw await tooOld(cli, 'it cannot confine its reads', ', or set AGENT_CONFINE_READS=false');
  }
  // `-s` would silently win over the profile. A fresh name keeps a user's profile from being merged into it.
  const profile = `hub_${task.runId.replaceAll('-', '')}`;
  const readable = [':minimal', installFolder(cli), ...task.roots];
  return configArguments({
    sandbox_mode: 'read-only',
    default_permissions: profile,
    [`permissions.${profile}`]: { filesystem: Object.fromEntries(readable.map((path) => [path, 'read'])) },
  });
}

/** Codex starts itself, and its bundled tools, inside its sandbox. */
function installFolder({ executable }: Cli): string {
  const program = executable.args[0] ?? executable.command;
  const vendor = dirname(dirname(program));
  return /^(?:x86_64|aarch64)-/.test(basename(vendor)) || /-(?:musl|darwin|msvc)$/.test(vendor) ? vendor : program;
}

/** An unknown key is fatal, so only the features that this version has are named. */
async function disabledFeatures(cli: Cli): Promise<Config> {
  const known = (await askCliOnce(cli, ['features', 'list'])).split('\n').map((line) => line.split(/\s/, 1)[0]);
  return Object.fromEntries(
    FEATURES_OFF.filter((name) => known.includes(name)).map((name) => [`features.${name}`, false]),
  );
}

/** Asked on every run and in the run's directory: a trusted project adds servers, and naming a removed one is fatal. */
async function disabledServers(task: Task, cli: Cli): Promise<Config> {
  const args = ['mcp', 'list', '--json', ...configArguments(await pluginsOff(cli))];
  const result = await askCli(cli, args, { cwd: task.cwd, tempDir: task.tempDir });
  const servers = parseJson(result.stdout);
  if (!Array.isArray(servers)) throw probeFailure(cli, ['mcp', 'list'], result);
  const names = servers.flatMap((server) => asString(asObject(server).name) ?? []);
  return names.length === 0 ? {} : { mcp_servers: Object.fromEntries(names.map((name) => [name, { enabled: false }])) };
}

/** A plugin's servers are not in the config, so they must not be in the list either. */
async function pluginsOff(cli: Cli): Promise<Config> {
  return 'features.plugins' in (await disabledFeatures(cli)) ? { 'features.plugins': false } : {};
}

function commandEnvironment({ runId, passEnv }: Task): Config {
  const marker = { [`shell_environment_policy.set.${RUN_MARKER}`]: runId };
  if (passEnv.length === 0) return { 'shell_environment_policy.inherit': 'core', ...marker };
  // Passed by name: a value on the command line would show in the process list.
  return {
    'shell_environment_policy.inherit': 'all',
    'shell_environment_policy.ignore_default_excludes': true,
    'shell_environment_policy.include_only': [...BASIC_VARIABLES, RUN_MARKER, ...passEnv],
    ...marker,
  };
}

function scriptedProvider(url: string): Config {
  return {
    model: 'gpt-5.5',
    model_provider: 'hub_scripted',
    'model_providers.hub_scripted': { name: 'scripted', base_url: `${new URL(url).origin}/v1`, wire_api: 'responses' },
  };
}
