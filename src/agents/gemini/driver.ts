import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { isInside, realPath } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { createGeminiParser } from '../../parsers/gemini.js';
import { unsetting } from '../../policy/environment.js';
import { tempVariables } from '../../process/temp-directory.js';
import { promptThenRead, UUID, type Cli, type Driver, type Launch, type Task } from '../agent.js';
import { shellBriefing, withWorktreeBriefing } from '../briefing.js';
import { isAtLeast, tooOld } from '../cli.js';
import { historyFolder, openHistoryFolder } from '../histories.js';
import { noShellWarnings } from '../shell.js';
import { ignoreFileTest, policyDenialTest } from './denied-paths.js';
import { requireEnforceableMode } from './enforceable-mode.js';
import { historyLink, homePath, userProjectFolder, writeHome } from './home.js';
import { gatherInstructions } from './instructions.js';
import { recordedAnswer, turnUsage } from './latest-turn.js';
import { runPolicy } from './policy.js';
import { asPlainText, ESCAPE_NOTE } from './prompt.js';
import { organisationRules, userRules } from './rules.js';
import { runSettings, settingsWarnings } from './run-settings.js';
import { copyUserSession, restoreStoppedTurn } from './sessions.js';
import { expandPath, readGeminiSettings, textsAt, userFolder, type Settings } from './settings.js';
import { prepareShell, shellLaunch } from './shell.js';
import { savedVariables, signInLaunch } from './sign-in.js';
import { describeLogin } from './stored-login.js';
import { chooseTools, watchTools, type Restrictions } from './tools.js';
import { UNSET_VARIABLES } from './unset-variables.js';

const FIXED_ENV: Env = {
  ...unsetting(UNSET_VARIABLES),
  // The project is never trusted. `--skip-trust` would trust it after the start, and then load its `.gemini/.env`.
  GEMINI_RESTRICTED_MODE: 'true',
  GEMINI_CLI_TRUST_WORKSPACE: 'false',
  GEMINI_SANDBOX: 'false',
  GEMINI_CLI_NO_RELAUNCH: 'true',
  // With no login, Gemini CLI would otherwise wait for one in a browser.
  NO_BROWSER: 'true',
};

export const driver: Driver = {
  hasOwnSandbox: false,
  sessionIdPattern: UUID,
  connect(input, launch, run) {
    const history = historyLink(launch.env?.GEMINI_CLI_HOME ?? '');
    return promptThenRead(() => createGeminiParser(() => recordedAnswer(history)))(input, launch, run);
  },
  prepare,
  describeLogin,
  storedUsage: { read: (sessionId, cli) => Promise.resolve(turnUsage(historyFolder(cli, sessionId))) },
  deniedReadTest: (task, cli) => Promise.resolve(deniedReadTest(task, readRestrictions(task, cli.env))),
  // The status of a refusal is only in the error that Gemini CLI dumps on stderr.
  loggedCause: (message, stderr) => (/^ +status: 401\b/m.test(stderr) ? `HTTP 401: ${message}` : undefined),

  async checkVersion(cli) {
    if (await isAtLeast(cli, 0, 72)) return;
    throw await tooOld(cli, "before 0.72, the hub cannot count on it to leave a repository's own config alone");
  },

  loadChecks: () => import('./checks.js'),
};

async function prepare(given: Task, installed: Cli): Promise<Launch> {
  const restrictions = readRestrictions(given, installed.env);
  const { settings } = restrictions;
  const saved = savedVariables(installed.env, settings);
  const cli = { ...installed, env: { ...installed.env, ...saved } };
  const task = { ...given, shell: prepareShell(given, restrictions, cli.env) };
  const { tools, warnings } = chooseTools(task, restrictions);
  await requireEnforceableMode(task, restrictions, tools, cli.signal);

  const otherFolders = otherReadableFolders(task, settings, cli.env);
  const prompt = asPlainText(withWorktreeBriefing(task), [task.cwd, ...otherFolders, homePath(task)]);
  const sessionId = task.session?.id ?? randomUUID();
  const history = openSession(task, cli, sessionId);
  const instructions = gatherInstructions(task, {
    settings,
    userFolder: userFolder(cli.env),
    isDenied: policyDenialTest(task, restrictions, 'read_file'),
    briefing: [
      `In this turn the project's directory is ${task.cwd}. Work there; relative paths start there.`,
      ...shellBriefing(task),
      ...(prompt.isEscaped ? [ESCAPE_NOTE] : []),
    ],
  });
  const home = writeHome(task, {
    settings: runSettings(task, settings, tools, otherFolders),
    policy: runPolicy(task, settings, restrictions.ofUser, tools),
    instructions,
    sessionFolder: history,
    userFolder: userFolder(cli.env),
  });
  const { env: signInEnv, access = {}, leftOut } = signInLaunch(task, cli, settings);
  const { env: shellEnv, shellAccess } = shellLaunch(task, restrictions, cli.env);

  return {
    args: [
      ...['--output-format', 'stream-json', '--approval-mode', 'default'],
      ...['--extensions', 'none', '--allowed-mcp-server-names', 'none'],
      ...(task.model ? ['--model', task.model] : []),
      ...[task.session ? '--resume' : '--session-id', sessionId],
    ],
    env: { ...saved, ...signInEnv, ...shellEnv, ...FIXED_ENV, ...tempVariables(home.temp), GEMINI_CLI_HOME: home.path },
    cwd: task.cwd,
    input: prompt.input,
    warnings: [
      ...settingsWarnings(settings),
      ...instructions.warnings,
      ...warnings,
      ...noShellWarnings(cli.agent.title, task.shell),
      ...(task.effort ? ['Gemini CLI has no setting for effort, so it was left out.'] : []),
    ],
    leftMode: watchTools(tools),
    leftOut,
    access: {
      readable: access.readable,
      writable: [home.path, history, ...(access.writable ?? [])],
      protected: [...home.config, ...(access.protected ?? [])],
    },
    shellAccess,
  };
}

function readRestrictions(task: Task, env: Env): Restrictions {
  const settings = readGeminiSettings(task, env);
  return { settings, ofUser: userRules(settings, env), ofOrganisation: organisationRules(settings, env) };
}

function deniedReadTest(task: Task, restrictions: Restrictions): (path: string) => boolean {
  const tests = [policyDenialTest(task, restrictions, 'read_file'), ignoreFileTest(task, restrictions.settings)];
  return (path) => tests.some((isDenied) => isDenied(path));
}

/** What a read-only run may read beside its directory. In a write run, Gemini CLI could change all of these too. */
function otherReadableFolders(task: Task, { user }: Settings, env: Env): string[] {
  if (task.write) return [];
  const ofUser = task.confineReads ? [] : textsAt(user, 'context.includeDirectories');
  const folders = [...task.roots, ...ofUser.map((path) => expandPath(path, env)).filter((path) => isAbsolute(path))];
  return folders
    .flatMap((path) => realPath(path) ?? [])
    .filter((path) => !isInside(task.cwd, path) && basename(path) !== '.git' && statSync(path).isDirectory());
}

function openSession(task: Task, cli: Cli, id: string): string {
  const folder = openHistoryFolder(cli, id);
  const userProject = task.session && userProjectFolder(userFolder(cli.env), task.origin ?? task.cwd);
  if (userProject) copyUserSession(folder, id, join(userProject, 'chats'));
  restoreStoppedTurn(folder);
  return folder;
}
