import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { asString, type JsonObject } from '../../common/json.js';
import { realPathOrGiven, relativePosix, toPosix } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import { NAME } from '../../package.js';
import { createOpenCodeParser } from '../../parsers/opencode.js';
import { entrySource } from '../../process/installed-build.js';
import { promptThenRead, type Cli, type Driver, type Launch, type Task } from '../agent.js';
import { withWorktreeBriefing } from '../briefing.js';
import { isAtLeast, tooOld } from '../cli.js';
import { projectOf } from '../project.js';
import { confinedShellVariables } from '../shell-startup.js';
import { confinedShell, noShellWarnings } from '../shell.js';
import { withheldVariables } from '../sign-in/variables.js';
import { openCodeAccess } from './access.js';
import { chooseCatalogue } from './catalogue.js';
import { openCodeFolders } from './folders.js';
import { COMMAND_MARKER, POLICY_VARIABLE } from './guard-policy.js';
import { instructionNames, webInstructions, writeInstructions } from './instructions.js';
import { ownLaunchDirectory, sessionDirectory } from './launch-directory.js';
import { choseHostedProvider, HOSTED_PROVIDER } from './login.js';
import { chooseModel } from './model.js';
import { allowedShell, guardPolicy, permissionRules, shellAccess } from './permissions.js';
import { findPersona, hasAgentFile, type Persona } from './persona.js';
import { readProjectSources, unloadedWarnings } from './project-config.js';
import { providerLimits } from './providers.js';
import { readServedConfig } from './served-config.js';
import { describeLogin, loginFile } from './stored-login.js';
import { mergeAll, readUserConfig, writeConfigCopy, type ConfigSource, type UserConfig } from './user-config.js';
import { isDenied, rulesOf, type Rule } from './user-rules.js';

const GUARD_FILE = 'local-agent-hub-guard.mjs';
const SCRIPTED_PROVIDER = 'hub-scripted';

export const driver: Driver = {
  hasOwnSandbox: false,
  sessionIdPattern: /^ses_\w+$/,
  connect: promptThenRead(createOpenCodeParser),
  prepare,
  describeLogin,

  async checkVersion(cli) {
    if (!(await isAtLeast(cli, 1, 19))) throw await tooOld(cli, 'the hub can enforce a mode only in 1.19 and later');
  },

  loadChecks: () => import('./checks.js'),

  async deniedReadTest(task, cli) {
    return deniedReadTest(task, (await readTaskConfig(task, cli)).userRules);
  },

  restarts: [
    // First runs on a new home race to create the database.
    { cause: /Failed query|database is locked|SQLITE_BUSY/i, pausesMs: [200, 400, 800, 1600, 3200] },
    // Another OpenCode may have spent the refresh token a moment ago, and saved the new one since.
    { cause: /Token refresh failed/, pausesMs: [1000] },
  ],

  lostEnforcement: (line) =>
    (line.includes(GUARD_FILE) && /failed/i.test(line)) || line.includes('Falling back to default agent'),

  loggedCause: (message, stderr) =>
    /check server logs/i.test(message)
      ? (/message=failed .*?error="((?:[^"\\]|\\.)*)"/.exec(stderr)?.[1] ?? stderr)
      : undefined,
};

/** All of OpenCode's config that bears on a task. */
interface TaskConfig {
  /** With the variables that a served config needs. */
  cli: Cli;
  served: Awaited<ReturnType<typeof readServedConfig>>;
  user: UserConfig;
  project: ConfigSource[];
  persona: Persona;
  userRules: Rule[][];
  /** The hub's empty directory. */
  own: string;
}

async function readTaskConfig(task: Task, installed: Cli): Promise<TaskConfig> {
  const served = await readServedConfig(installed);
  const env = { ...installed.env, ...served.env };
  const user = readUserConfig(env, served.sources, withheldVariables());
  const cli = { ...installed, env: { ...env, ...user.variables } };
  const project = readProjectSources(projectOf(task));
  const sources = [...user.sources, ...project];
  const own = ownLaunchDirectory(cli.stateDir, task.tempDir);
  const persona = task.persona ? await findPersona(task.persona, task, cli, user, own) : {};
  // The agent that OpenCode would use by hand, whose restrictions hold for the hub's agent too.
  const usual = task.persona ?? sources.flatMap(({ values }) => asString(values.default_agent) ?? []).at(-1) ?? 'build';
  const { rules = [] } =
    !task.persona && hasAgentFile(usual, task, user) ? await findPersona(usual, task, cli, user, own) : persona;
  const userRules = [...sources.map(({ values }) => rulesOf(values, usual)), rules].filter((list) => list.length > 0);
  return { cli, served, user, project, persona, userRules, own };
}

function deniedReadTest(task: Task, userRules: Rule[][]): (path: string) => boolean {
  const { root } = projectOf(task);
  // A rule for every path takes the tool away, and singles out no file.
  const lists = userRules.map((rules) => rules.filter(({ pattern, action }) => pattern !== '*' || action === 'allow'));
  return (path) => isDenied(lists, 'read', [relativePosix(root, path), toPosix(path)]);
}

async function prepare(given: Task, installed: Cli): Promise<Launch> {
  const { cli, served, user, project, persona, userRules, own } = await readTaskConfig(given, installed);
  const task = { ...given, shell: allowedShell(given, userRules) };
  const shell = confinedShell(task);
  const ownFolders = openCodeFolders(cli.env);
  const directory = await sessionDirectory(task, cli, own);
  const { model, warning } = task.scriptedModelUrl
    ? { model: `${SCRIPTED_PROVIDER}/model` }
    : await chooseModel({ task, cli, user, project, persona, launchDirectory: own });
  const limits = providerLimits([...user.sources, ...project], cli.env);

  // A name that no other layer of config defines, so that nothing is merged into its rules.
  const agent = `hub-${task.runId}`;
  const guard = join(task.tempDir, GUARD_FILE);
  writeFileSync(guard, entrySource('opencode-guard'));
  const hosted = choseHostedProvider(cli, user.values, model) ? [] : [HOSTED_PROVIDER];
  const config = {
    snapshot: false,
    formatter: false,
    lsp: false,
    share: 'disabled',
    shell,
    plugin: [pathToFileURL(guard).href],
    instructions: [
      writeInstructions(task, { env: cli.env, user: user.sources, project, isDenied: deniedReadTest(task, userRules) }),
    ],
    enabled_providers: limits.enabled_providers,
    disabled_providers: [...limits.disabled_providers, ...hosted],
    default_agent: agent,
    agent: {
      [agent]: {
        mode: 'primary',
        prompt: persona.prompt,
        permission: permissionRules(task, directory.path, userRules),
      },
    },
    ...(task.scriptedModelUrl && scriptedProvider(task.scriptedModelUrl)),
  };
  const catalogue = await chooseCatalogue(task, cli, mergeAll([user.values, config]), model);
  const { leftOut, ...access } = openCodeAccess(task, cli, user, model);
  const toolOutput = join(realPathOrGiven(ownFolders.data), 'tool-output');

  return {
    // No --pure, which would switch the guard off too: the config copy holds no other plugin.
    args: [
      ...['run', '--format', 'json', '--title', NAME, '--agent', agent, '--dir', directory.path],
      ...['--print-logs', '--log-level', 'ERROR'],
      ...(model ? ['-m', model] : []),
      ...(task.effort ? ['--variant', task.effort] : []),
      ...(task.session ? ['-s', task.session.id] : []),
    ],
    model,
    env: {
      ...served.env,
      ...user.variables,
      // A provider's package is installed through this cache, and the usual one is read-only in the sandbox.
      ...(task.sandboxed && { npm_config_cache: join(ownFolders.cache, 'npm') }),
      ...writeConfigCopy({ ...user.values, instructions: webInstructions(user.values) }, join(task.tempDir, 'config')),
      ...(shell !== undefined && confinedShellVariables(shell, COMMAND_MARKER, cli.env)),
      OPENCODE_MODELS_PATH: catalogue,
      OPENCODE_CONFIG_CONTENT: literalJson(config),
      [POLICY_VARIABLE]: JSON.stringify({
        ...guardPolicy(task, own, toolOutput, userRules),
        instructions: task.skipsProjectInstructions
          ? undefined
          : { names: instructionNames(cli.env), roots: task.roots },
        restoresLogins: served.restoresLogins,
        loginFile: loginFile(cli.env),
      }),
    },
    cwd: directory.path,
    input: withWorktreeBriefing(task),
    access: {
      ...access,
      // OpenCode tells by the git directory which project a session belongs to.
      readable: [
        directory.path,
        locateRepository(directory.path)?.gitDir ?? own,
        ...(catalogue ? [catalogue] : []),
        ...access.readable,
      ],
      hidden: directory.projectConfig,
    },
    ...(shell !== undefined && { shellAccess: shellAccess(task, userRules) }),
    leftOut: [...(task.sandboxed ? leftOut : []), ...unloadedPlugins(user)],
    warnings: [
      ...user.warnings,
      ...unloadedWarnings(project),
      ...(warning === undefined ? [] : [warning]),
      ...noShellWarnings(cli.agent.title, task.shell),
    ],
    memo: { directory: directory.path },
  };
}

function unloadedPlugins({ plugins }: UserConfig): string[] {
  if (plugins.length === 0) return [];
  return [
    `The hub loads none of your plugins (${plugins.join(', ')}), so a login or a model that one provides is missing.`,
  ];
}

/** OpenCode expands `{file:…}` and `{env:…}` anywhere in config text, so such a brace is written as an escape. */
function literalJson(config: JsonObject): string {
  return JSON.stringify(config).replace(/\{(?=file:|env:)/g, '\\u007b');
}

function scriptedProvider(url: string): JsonObject {
  const provider = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${new URL(url).origin}/v1`, apiKey: 'scripted' },
    models: { model: { tool_call: true, limit: { context: 1_000_000, output: 32_000 } } },
  };
  return { enabled_providers: [SCRIPTED_PROVIDER], provider: { [SCRIPTED_PROVIDER]: provider } };
}
