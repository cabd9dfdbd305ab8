import { locateRepository } from '../../git/locate.js';
import { NAME } from '../../package.js';
import { createOpenCodeParser } from '../../parsers/opencode.js';
import { promptThenRead, type Cli, type Driver, type Launch, type Task } from '../agent.js';
import { withWorktreeBriefing } from '../briefing.js';
import { isAtLeast, tooOld } from '../cli.js';
import { confinedShell, noShellWarnings } from '../shell.js';
import { openCodeAccess } from './access.js';
import { chooseCatalogue } from './catalogue.js';
import { runEnvironment } from './environment.js';
import { writeInstructions } from './instructions.js';
import { sessionDirectory } from './launch-directory.js';
import { chooseModel } from './model.js';
import { allowedShell, shellAccess } from './permissions.js';
import { unloadedWarnings } from './project-config.js';
import { agentName, GUARD_FILE, runConfig, SCRIPTED_MODEL } from './run-config.js';
import { describeLogin } from './stored-login.js';
import { deniedReadTest, readTaskConfig } from './task-config.js';
import { mergeAll, type UserConfig } from './user-config.js';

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

async function prepare(given: Task, installed: Cli): Promise<Launch> {
  const taskConfig = await readTaskConfig(given, installed);
  const { cli, user, project, persona, userRules, ownDirectory } = taskConfig;
  const task = { ...given, shell: allowedShell(given, userRules) };
  const directory = await sessionDirectory(task, cli, ownDirectory);
  const { model, warning } = task.scriptedModelUrl
    ? { model: SCRIPTED_MODEL }
    : await chooseModel({ task, cli, user, project, persona, launchDirectory: ownDirectory });
  const instructions = writeInstructions(task, taskConfig);
  const config = runConfig(task, taskConfig, {
    model,
    launchDirectory: directory.path,
    instructionsFile: instructions.file,
  });
  const catalogue = await chooseCatalogue(task, cli, mergeAll([user.values, config]), model);
  const { leftOut, ...access } = openCodeAccess(task, cli, user, model);
  // OpenCode tells by the git directory which project a session belongs to.
  const gitDir = locateRepository(directory.path)?.gitDir ?? ownDirectory;

  return {
    args: runArguments(task, directory.path, model),
    model,
    env: runEnvironment(task, taskConfig, config, catalogue),
    cwd: directory.path,
    input: withWorktreeBriefing(task),
    access: {
      ...access,
      readable: [directory.path, gitDir, ...(catalogue ? [catalogue] : []), ...access.readable],
      hidden: directory.projectConfig,
    },
    ...(confinedShell(task) !== undefined && { shellAccess: shellAccess(task, userRules) }),
    leftOut: [...(task.sandboxed ? leftOut : []), ...unloadedPlugins(user)],
    warnings: [
      ...user.warnings,
      ...unloadedWarnings(project),
      ...instructions.warnings,
      ...(warning === undefined ? [] : [warning]),
      ...noShellWarnings(cli.agent.title, task.shell),
    ],
    memo: { directory: directory.path },
  };
}

/** No --pure, which would switch the guard off too: the config copy holds no other plugin. */
function runArguments(task: Task, launchDirectory: string, model: string | undefined): string[] {
  return [
    ...['run', '--format', 'json', '--title', NAME, '--agent', agentName(task), '--dir', launchDirectory],
    ...['--print-logs', '--log-level', 'ERROR'],
    ...(model ? ['-m', model] : []),
    ...(task.effort ? ['--variant', task.effort] : []),
    ...(task.session ? ['-s', task.session.id] : []),
  ];
}

function unloadedPlugins({ plugins }: UserConfig): string[] {
  if (plugins.length === 0) return [];
  return [
    `The hub loads none of your plugins (${plugins.join(', ')}), so a login or a model that one provides is missing.`,
  ];
}
