import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import { createClaudeParser } from '../../parsers/claude.js';
import { promptThenRead, UUID, type Cli, type Driver, type Launch, type Task } from '../agent.js';
import { withoutLeadingSlash, withWorktreeBriefing } from '../briefing.js';
import { askCliOnce, tooOld } from '../cli.js';
import { readConfig } from '../project.js';
import { confinedShell, mayHaveShell, noShellWarnings } from '../shell.js';
import { claudeAccess, configFolder, SIGN_IN_COMMANDS } from './access.js';
import { writeInstructions } from './instructions.js';
import { deniedPathTest, readRestrictions, withConcealment } from './restrictions.js';
import { allowedShell, shellAccess, shellVariables, WITHOUT_MARKER } from './shell.js';
import { describeLogin } from './stored-login.js';

const READ_TOOLS = ['Read', 'Grep', 'Glob'];
/** Tools that Claude Code may add to those it was given, and that touch no file. */
const HARMLESS_TOOLS = ['ToolSearch', 'EndConversation', 'StructuredOutput', 'TaskOutput', 'TaskStop', 'advisor'];
const SIGN_IN_SETTINGS = ['env', ...SIGN_IN_COMMANDS];
const OTHER_KEPT_SETTINGS = [
  'forceLoginMethod',
  'forceLoginOrgUUID',
  'model',
  'modelOverrides',
  'advisorModel',
  'effortLevel',
  'maxEffortLevel',
  'alwaysThinkingEnabled',
  'cleanupPeriodDays',
];

/** Without this, `@/any/path` in a prompt makes Claude Code inline that file. */
const FIXED_ENV = { CLAUDE_CODE_DISABLE_ATTACHMENTS: '1', DISABLE_AUTOUPDATER: '1' };

export const driver: Driver = {
  hasOwnSandbox: false,
  sessionIdPattern: UUID,
  connect: promptThenRead(createClaudeParser),
  prepare,
  describeLogin,

  deniedReadTest: (task, cli) => Promise.resolve(deniedReadTest(task, cli)),

  async checkVersion(cli) {
    if ((await askCliOnce(cli, ['--help'])).includes('--safe-mode')) return;
    throw await tooOld(cli, 'without --safe-mode, hooks and plugins still run');
  },

  loadChecks: () => import('./checks.js'),
};

function deniedReadTest(task: Task, cli: Cli): (path: string) => boolean {
  // With an origin, the restrictions also list what the organisation denies.
  const { settings } = readRestrictions({ ...task, origin: task.origin ?? task.cwd }, configFolder(cli));
  return deniedPathTest(settings, 'Read');
}

async function prepare(given: Task, cli: Cli): Promise<Launch> {
  const configDir = configFolder(cli);
  const restrictions = readRestrictions(given, configDir);
  const task = { ...given, shell: allowedShell(given, restrictions) };
  const kept = keptSettings(task, readConfig(join(configDir, 'settings.json')));
  const confined = confinedShell(task);
  const shellEnv = confined === undefined ? {} : shellVariables(confined, cli, kept);
  const settings = {
    ...kept,
    env: { ...asObject(kept.env), ...shellEnv },
    ...withConcealment(restrictions.settings, task),
  };
  const settingsFile = join(task.tempDir, 'settings.json');
  writeFileSync(settingsFile, JSON.stringify(settings));

  const shell = mayHaveShell(task) ? ['Bash'] : [];
  const permissionMode = task.write ? 'acceptEdits' : 'dontAsk';
  const tools = [...READ_TOOLS, ...(task.write ? ['Edit', 'Write'] : []), ...shell];
  const preapproved = [...(task.confineReads ? [] : READ_TOOLS), ...shell];
  const otherDirectories = task.write ? [task.scratchDir] : task.roots.filter((root) => root !== task.cwd);
  const instructions = await writeInstructions(task, cli, deniedReadTest(task, cli));

  return {
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose', '--safe-mode', '--strict-mcp-config'],
      // No settings file is loaded as it is: an allow rule in the user's own would open the whole disk.
      ...['--setting-sources', '', '--settings', settingsFile],
      ...['--tools', tools.join(','), '--permission-mode', permissionMode],
      ...(preapproved.length > 0 ? ['--allowedTools', preapproved.join(',')] : []),
      ...otherDirectories.flatMap((directory) => ['--add-dir', directory]),
      ...(instructions.file === undefined ? [] : ['--append-system-prompt-file', instructions.file]),
      ...(task.model ? ['--model', task.model] : []),
      ...(task.effort ? ['--effort', task.effort] : []),
      ...(task.session ? ['--resume', task.session.id] : []),
    ],
    env: {
      ...FIXED_ENV,
      ...(confined !== undefined && { ...shellEnv, ...WITHOUT_MARKER }),
      CLAUDE_CODE_TMPDIR: task.scratchDir,
      ...(task.scriptedModelUrl && scriptedEnvironment(task.scriptedModelUrl, cli.env)),
    },
    cwd: task.cwd,
    input: withWorktreeBriefing(task, withoutLeadingSlash(task.prompt)),
    warnings: [...restrictions.warnings, ...instructions.warnings, ...noShellWarnings(cli.agent.title, task.shell)],
    leftMode: (event) => unexpectedStart(event, tools, permissionMode),
    ...(task.sandboxed && claudeAccess(task, cli, kept)),
    ...(confined !== undefined && { shellAccess: shellAccess(task, configDir) }),
  };
}

/** The user's sign-in and model, and nothing that grants or runs anything else. */
function keptSettings(task: Task, user: JsonObject): JsonObject {
  const names = [...(task.scriptedModelUrl ? [] : SIGN_IN_SETTINGS), ...OTHER_KEPT_SETTINGS];
  const kept = Object.fromEntries(names.map((name) => [name, user[name]]));
  return {
    ...kept,
    env: { ...asObject(kept.env), ...FIXED_ENV },
  };
}

/** Claude Code states its mode, tools and servers as it starts. A managed setting or a wrapper can change them. */
function unexpectedStart(event: JsonObject, tools: string[], permissionMode: string): string | undefined {
  if (event.type !== 'system' || event.subtype !== 'init') return undefined;
  const expected = [...tools, ...HARMLESS_TOOLS];
  const extras = [
    ...asArray(event.tools)
      .flatMap((tool) => asString(tool) ?? [])
      .filter((tool) => !expected.includes(tool)),
    ...asArray(event.mcp_servers).map((server) => `the MCP server ${asString(asObject(server).name) ?? ''}`),
  ];
  if (extras.length > 0) return `Claude Code started with ${extras.join(', ')}, which the hub did not give it.`;
  const actual = asString(event.permissionMode) ?? permissionMode;
  return actual === permissionMode
    ? undefined
    : `Claude Code started in the mode ${actual}, and not in ${permissionMode}.`;
}

function scriptedEnvironment(url: string, env: Env): Env {
  const signIn = Object.keys(env).filter((name) => /^(?:ANTHROPIC_|CLAUDE_CODE_(?:USE_|OAUTH_))/.test(name));
  return {
    ...Object.fromEntries(signIn.map((name) => [name, undefined])),
    ANTHROPIC_BASE_URL: new URL(url).origin,
    ANTHROPIC_API_KEY: 'scripted',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
}
