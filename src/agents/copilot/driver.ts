import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { isFolder } from '../../common/files.js';
import { isInside } from '../../common/paths.js';
import { createCopilotParser } from '../../parsers/copilot.js';
import { promptThenRead, UUID, type Cli, type Driver, type Launch, type Task } from '../agent.js';
import { shellBriefing, withWorktreeBriefing } from '../briefing.js';
import { askCliOnce, tooOld } from '../cli.js';
import { projectOf } from '../project.js';
import { confinedShell, mayHaveShell, noShellWarnings } from '../shell.js';
import { requireEnforceableMode } from './enforceable-mode.js';
import { instructionFolders, runEnvironment } from './environment.js';
import { writeHome } from './home.js';
import { findUnreadableInstructions } from './instructions.js';
import { openSessionFolder, requireSession, sessionUsage } from './sessions.js';
import { deniedPaths, deniedPathTest, runSettings, settingsWarnings, userFolder, userSettings } from './settings.js';
import { allowedShell, ranUnconfined, shellVariables } from './shell.js';
import { signInLaunch } from './sign-in.js';
import { describeLogin } from './stored-login.js';
import { chooseTools, toolArguments, watchTools } from './tools.js';
import { NO_AUTO_UPDATE, unpack } from './unpack.js';

const FIXED_ARGUMENTS = ['--disable-builtin-mcps', '--disallow-temp-dir', '--no-ask-user', '--no-remote'];
const SESSION_ARGUMENT = /^--(?:resume|session-id)=(.*)/;

export const driver: Driver = {
  hasOwnSandbox: false,
  sessionIdPattern: UUID,
  prepare,
  describeLogin,
  mayIgnoreModel: true,
  storedUsage: { read: (sessionId, cli) => Promise.resolve(sessionUsage(cli, sessionId)), isOnlySource: true },
  deniedReadTest: (task, cli) => Promise.resolve(deniedPathTest(deniedPaths(task, userSettings(cli.env)))),

  connect(input, launch, run) {
    const [sessionId] = launch.args.flatMap((arg) => SESSION_ARGUMENT.exec(arg)?.[1] ?? []);
    return promptThenRead(() => createCopilotParser(sessionId))(input, launch, run);
  },

  async checkVersion(cli) {
    if ((await askCliOnce(cli, [NO_AUTO_UPDATE, '--help'])).includes('--trust-folder')) return;
    throw await tooOld(cli, "without --trust-folder, the hub cannot count on it to leave a repository's hooks alone");
  },

  loadChecks: () => import('./checks.js'),
};

async function prepare(given: Task, cli: Cli): Promise<Launch> {
  requireEnforceableMode(given);
  const user = userSettings(cli.env);
  const task = { ...given, shell: allowedShell(given, user) };
  const isConfined = confinedShell(task) !== undefined;
  const denied = deniedPaths(task, user);
  const isDenied = deniedPathTest(denied);
  const unreadable = task.skipsProjectInstructions ? undefined : findUnreadableInstructions(task, isDenied);
  const hasInstructions = !task.skipsProjectInstructions && unreadable === undefined;

  const sessionId = task.session?.id ?? randomUUID();
  if (task.session) requireSession(cli, sessionId);
  const programCache = await unpack(cli);
  const sessionFolder = openSessionFolder(cli, sessionId);
  const settings = { ...runSettings(user), bashEnv: isConfined };
  const briefing = shellBriefing(task);
  const home = writeHome(task, { settings, briefing, sessionFolder, userFolder: userFolder(cli.env) });
  const env = runEnvironment(cli.env, home, programCache);
  const { env: signInEnv, access = {}, leftOut } = await signInLaunch(task, cli, env);
  const { tools, warnings } = chooseTools(task, denied);
  const unexpectedTool = watchTools(tools);

  return {
    args: [
      ...['--output-format', 'json', ...FIXED_ARGUMENTS],
      ...toolArguments(task, tools, { sessionId, denied, logins: access.writable ?? [] }),
      // Copilot CLI saves a long output in its temporary folder, for the model to read.
      ...[home.temp, ...otherFolders(task)].map((folder) => `--add-dir=${folder}`),
      // Copilot CLI's check of paths would refuse each command that names one outside the project, such as a program
      // or /tmp.
      ...((task.write ? mayHaveShell(task) : !task.confineReads) ? ['--allow-all-paths'] : []),
      ...(hasInstructions ? [] : ['--no-custom-instructions']),
      ...(task.model ? [`--model=${task.model}`] : []),
      ...(task.effort ? [`--reasoning-effort=${task.effort}`] : []),
      `${task.session ? '--resume' : '--session-id'}=${sessionId}`,
    ],
    env: { ...env, ...signInEnv, ...shellVariables(task, cli.env) },
    cwd: task.cwd,
    input: [withWorktreeBriefing(task), ...(hasInstructions ? [] : briefing)].join('\n\n'),
    warnings: [
      ...settingsWarnings(task, user, cli.env),
      ...(unreadable ? [`Copilot CLI got no instruction files, because it may not read what ${unreadable} is.`] : []),
      ...warnings,
      ...noShellWarnings(cli.agent.title, task.shell),
    ],
    leftMode: (event) =>
      ranUnconfined(task, event) ? "Copilot CLI ran a command outside the hub's shell." : unexpectedTool(event),
    leftOut,
    usageBefore: task.session && sessionUsage(cli, sessionId),
    access: {
      readable: [join(programCache, 'pkg'), ...home.linked, ...instructionFolders(cli.env), ...(access.readable ?? [])],
      writable: [home.path, home.temp, sessionFolder, ...(access.writable ?? [])],
      protected: [...home.config, ...(access.protected ?? [])],
    },
    shellAccess: isConfined ? { limitOf: (path) => (isDenied(path) ? 'hidden' : 'write') } : undefined,
  };
}

/** What the tools may reach beside the directory. In a write run, the sandbox protects the rest of the project. */
function otherFolders(task: Task): string[] {
  const folders = task.write ? [task.scratchDir, projectOf(task).workRoot] : task.roots;
  return folders.filter((path) => !isInside(task.cwd, path) && isFolder(path));
}
