import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText } from '../../common/files.js';
import { asArray, asObject, asString, parseJson, type JsonObject } from '../../common/json.js';
import { cliGitEnvironment } from '../../git/cli-environment.js';
import type { Cli, Task } from '../agent.js';
import { askCli, askCliOnce, probeFailure, tooOld } from '../cli.js';
import { askAppServer, type Request } from './app-server.js';
import { disabledFeatures } from './features.js';
import { codexHome } from './home.js';
import { configArguments, type Config } from './toml.js';

export const REQUIREMENTS_FILE: string =
  process.platform === 'win32'
    ? join(process.env.ProgramData ?? 'C:\\ProgramData', 'OpenAI/Codex/requirements.toml')
    : '/etc/codex/requirements.toml';

/** What Codex would obey if the user ran it by hand. */
export interface CodexSettings {
  /** The merged config in the user's own directory. */
  config: JsonObject;
  /** An organisation's limits, from a file, a device profile or the account. */
  requirements: JsonObject;
  /** An organisation's config that beats the command line. */
  managed: JsonObject[];
  /** The `features` of every layer that counts, by hand or in the run's directory. */
  features: JsonObject[];
  /** The keys that a trusted project's own config sets. */
  projectKeys: string[];
  /** The MCP servers in the run's directory. A trusted project adds some, and naming a removed one is fatal. */
  servers: string[];
  /** The folders of the layers of config, which may each hold `rules`. */
  folders: { path: string; type: string }[];
  /** The same in the run's directory, which differ in a worktree. */
  runFolders: string[];
}

/** Switches off whatever Codex would start while it answers a question. */
export async function quietConfig(cli: Cli): Promise<Config> {
  return { ...(await disabledFeatures(cli)), 'analytics.enabled': false };
}

/** Asked on every run. `runConfig` is what the run's command line will add, if that changes which config is loaded. */
export async function askSettings(task: Task, cli: Cli, runConfig?: Config): Promise<CodexSettings> {
  const options = configArguments(await quietConfig(cli));
  if (!(await askCliOnce(cli, ['--help'])).includes('app-server')) return serversOnly(task, cli, options);

  const directories = task.origin === undefined ? [task.cwd] : [task.cwd, task.origin];
  const read = (cwd: string): Request => ({ method: 'config/read', params: { cwd, includeLayers: true } });
  const [limits = {}, usual = {}, byHand = usual] = await askAppServer(task, cli, options, [
    { method: 'configRequirements/read' },
    ...directories.map(read),
  ]);
  const [inRun = usual] = runConfig
    ? await askAppServer(task, cli, [...options, ...configArguments(runConfig)], [read(task.cwd)])
    : [];
  const layers = activeLayers(byHand);
  const commandLine = layers.findIndex(({ name }) => asObject(name).type === 'sessionFlags');
  return {
    config: asObject(byHand.config),
    requirements: asObject(limits.requirements),
    managed: layers.slice(0, Math.max(commandLine, 0)).map(({ config }) => asObject(config)),
    features: [...layers, ...activeLayers(inRun)].map(({ config }) => asObject(asObject(config).features)),
    projectKeys: [...layers, ...activeLayers(inRun)]
      .filter(({ name }) => asObject(name).type === 'project')
      .flatMap(({ config }) => Object.keys(asObject(config))),
    servers: Object.keys(asObject(asObject(inRun.config).mcp_servers)),
    folders: layerFolders(byHand),
    runFolders: layerFolders(inRun).map(({ path }) => path),
  };
}

/** Highest precedence first, and without the projects that the user does not trust. */
function activeLayers({ layers }: JsonObject): JsonObject[] {
  return asArray(layers)
    .map(asObject)
    .filter(({ disabledReason }) => !disabledReason);
}

function layerFolders(reply: JsonObject): CodexSettings['folders'] {
  return activeLayers(reply).flatMap(({ name }) => {
    const { type, file, dotCodexFolder } = asObject(name);
    const path = typeof file === 'string' ? dirname(file) : asString(dotCodexFolder);
    return path === undefined ? [] : { path, type: asString(type) ?? '' };
  });
}

/** A build without the app server can list its MCP servers and no more, which is enough while nothing restricts it. */
async function serversOnly(task: Task, cli: Cli, options: string[]): Promise<CodexSettings> {
  const home = codexHome(cli.env);
  if (existsSync(REQUIREMENTS_FILE) || readText(join(home, 'config.toml'))?.includes('default_permissions')) {
    throw await tooOld(cli, 'it cannot report the restrictions that are set for it');
  }
  const asking = { cwd: task.cwd, tempDir: task.tempDir };
  const inert = { ...cli, env: await cliGitEnvironment(task.cwd, cli) };
  const result = await askCli(inert, ['mcp', 'list', '--json', ...options], asking);
  const listed = parseJson(result.stdout);
  if (!Array.isArray(listed)) throw probeFailure(cli, ['mcp', 'list'], result);
  const servers = listed.flatMap((server) => asString(asObject(server).name) ?? []);
  const folders = [{ path: home, type: 'user' }];
  return {
    config: {},
    requirements: {},
    managed: [],
    features: [],
    projectKeys: [],
    servers,
    folders,
    runFolders: [home],
  };
}
