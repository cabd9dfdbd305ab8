import { asArray, asObject, asString } from '../../common/json.js';
import { createCodexParser } from '../../parsers/codex.js';
import { promptThenRead, UUID, type Cli, type Driver, type Launch, type Task } from '../agent.js';
import { withWorktreeBriefing } from '../briefing.js';
import { askCliOnce, tooOld } from '../cli.js';
import { pickVariables, withheldVariables } from '../sign-in/variables.js';
import { anyPathGlob } from '../wildcard.js';
import { codexAccess, ownFolderOverrides, providerVariables } from './access.js';
import { disabledFeatures } from './features.js';
import { modeArguments } from './mode.js';
import { accessAt } from './path-rules.js';
import { rootMarkerConfig, withoutProjectInstructions, type RunSettings } from './project-instructions.js';
import { approvalConfig, checkImposedPrograms, fallbackNotice, withManagedHooks } from './requirements.js';
import { askSettings } from './settings.js';
import { commandEnvironment } from './shell-environment-policy.js';
import { describeLogin } from './stored-login.js';
import { storedThreadUsage } from './thread-usage.js';
import { configArguments, type Config } from './toml.js';
import { readUserProfile } from './user-profile.js';

export const driver: Driver = {
  hasOwnSandbox: true,
  readsFreely: process.platform === 'win32',
  // Codex takes any other id for a thread name, and silently starts a new thread.
  sessionIdPattern: UUID,
  connect: promptThenRead(createCodexParser),
  prepare,
  describeLogin,
  storedUsage: { read: (threadId, { env }) => storedThreadUsage(threadId, env), isCostly: true },

  async checkVersion(cli) {
    if ((await askCliOnce(cli, ['exec', '--help'])).includes('--ignore-rules')) return;
    throw await tooOld(cli, 'without --ignore-rules, an allow rule lets it write');
  },

  loadChecks: () => import('./checks.js'),

  async deniedReadTest(task, cli) {
    const settings = await askSettings(task, cli);
    // With an origin, the profile also lists what the organisation denies.
    const profile = await readUserProfile({ ...task, origin: task.cwd }, settings);
    if (!profile) return () => false;
    const matchesDeniedGlob = anyPathGlob(profile.deniedGlobs);
    return (path) => accessAt(profile.paths, path) === 'deny' || matchesDeniedGlob(path);
  },

  restarts: [
    { cause: /database is locked/i, pausesMs: [200, 400, 800] },
    // Codex gives up on the first 429 that has no Retry-After.
    { cause: /last status: 429/, pausesMs: [1500, 4000] },
  ],
};

async function prepare(task: Task, cli: Cli): Promise<Launch> {
  const featuresOff = await disabledFeatures(cli);
  const usual = await askSettings(task, cli);
  const own: RunSettings = task.skipsProjectInstructions
    ? await withoutProjectInstructions(task, cli, usual)
    : { settings: usual };
  const { settings } = own;
  const mode = await modeArguments(task, cli, settings);
  const environment = commandEnvironment(task, asObject(settings.config.shell_environment_policy), mode.variables);
  const warnings = [...(mode.warnings ?? []), ...environment.warnings, ...checkImposedPrograms(task, settings)];
  warnings.push(...(own.warnings ?? []));
  if (asArray(asObject(settings.config.hooks).PreToolUse).length > 0 && !settings.requirements.hooks)
    warnings.push("The hub runs none of Codex's hooks, so your PreToolUse hooks did not check this run.");
  const ownFolders = ownFolderOverrides(task, cli.env, settings);
  const config: Config = {
    ...ownFolders,
    ...approvalConfig(settings),
    mcp_servers: Object.fromEntries(settings.servers.map((name) => [name, { enabled: false }])),
    notify: [],
    ...withManagedHooks(featuresOff, settings),
    web_search: 'disabled',
    'analytics.enabled': false,
    // The bundled skills are about Codex itself, and take a twentieth of a short turn to load.
    'skills.bundled.enabled': false,
    allow_login_shell: false,
    ...environment.config,
    ...rootMarkerConfig(task, settings),
    ...own.config,
    ...(task.effort && { model_reasoning_effort: task.effort }),
    ...(task.scriptedModelUrl && scriptedProvider(task.scriptedModelUrl)),
  };
  const { session } = task;
  const access = task.sandboxed ? codexAccess(task, cli, { ...settings.config, ...ownFolders }) : undefined;
  return {
    // Options must come before `resume`, and all of them again on every turn.
    args: [
      ...['exec', '--json', '--skip-git-repo-check', '-C', task.cwd],
      ...mode.args,
      ...configArguments(config),
      ...(task.model ? ['-m', task.model] : []),
      ...(session ? ['resume', session.id] : []),
      '-',
    ],
    env: {
      // A trusted project's config does not get to name a variable that the hub withholds.
      ...(!settings.projectKeys.includes('model_providers') &&
        pickVariables(withheldVariables(), providerVariables(settings.config))),
      // Only this log says how long Codex waits before a retry.
      RUST_LOG: 'error,codex_core::responses_retry=warn',
    },
    cwd: task.cwd,
    input: withWorktreeBriefing(task),
    model: task.model ?? asString(config.model ?? settings.config.model),
    access: access && {
      ...access,
      readable: [...(access.readable ?? []), ...(own.readable ?? [])],
      hidden: mode.hidden,
    },
    warnings,
    leftMode: fallbackNotice,
    usageBefore: session && ((await storedThreadUsage(session.id, cli.env)) ?? session.usageTotal ?? 'unknown'),
  };
}

function scriptedProvider(url: string): Config {
  return {
    model: 'gpt-5.5',
    model_provider: 'hub_scripted',
    'model_providers.hub_scripted': { name: 'scripted', base_url: `${new URL(url).origin}/v1`, wire_api: 'responses' },
  };
}
