import { homedir } from 'node:os';
import { join } from 'node:path';
import { listDirectory, makePrivateDirectory, readJson } from '../../common/files.js';
import { asObject, asString, type JsonObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import type { Cli, Launch, Task } from '../agent.js';
import { readConfig } from '../project.js';
import { signInAccess } from '../sign-in/access.js';
import { linkedOut } from '../sign-in/linked-files.js';
import { asPath } from '../sign-in/named-paths.js';
import { managedFiles } from './managed-settings.js';

/** The settings whose value is a command that gets a credential. */
export const SIGN_IN_COMMANDS = ['apiKeyHelper', 'awsAuthRefresh', 'awsCredentialExport', 'gcpAuthRefresh'];
/** What the user's next session would run or obey. */
const CUSTOMISATIONS = ['settings.json', 'CLAUDE.md', 'agents', 'commands', 'hooks', 'local', 'plugins', 'skills'];

export function configFolder({ env }: Cli): string {
  return env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
}

/** The settings that bear on signing in, lowest precedence first. Claude Code loads the first and last by itself. */
export function signInLayers(cli: Cli, user: JsonObject): JsonObject[] {
  return [{ env: asObject(readJson(stateFile(cli))).env }, user, ...managedFiles().map(readConfig)];
}

/** The variables that the layers add to Claude Code's environment. */
export function addedVariables(layers: JsonObject[]): Env {
  const added = layers.flatMap((layer) => Object.entries(asObject(layer.env)));
  return Object.fromEntries(added.map(([name, value]) => [name, String(value)]));
}

/** What Claude Code needs inside the hub's sandbox, given the user's `settings` that the run keeps. */
export function claudeAccess(task: Task, cli: Cli, settings: JsonObject): Pick<Launch, 'access' | 'leftOut'> {
  const config = configFolder(cli);
  makePrivateDirectory(config);
  const layers = signInLayers(cli, settings);
  const env = { ...cli.env, ...addedVariables(layers) };
  const storage = asPath(env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? '');
  const profiles = consoleProfiles(env);
  const signIn = signInAccess(task, cli, {
    env,
    values: layers.flatMap((layer) => SIGN_IN_COMMANDS.flatMap((name) => asString(layer[name]) ?? [])),
    files: profiles.configs,
  });

  const folders = [config, ...storage, profiles.folder];
  const unchangeable = [...CUSTOMISATIONS.map((name) => join(config, name)), join(profiles.folder, 'configs')];
  const linked = linkedOut(task, cli, {
    folders,
    protected: unchangeable,
    logins: [...[config, ...storage].map((folder) => join(folder, '.credentials.json')), ...profiles.logins],
    isLogin: (content) => 'claudeAiOauth' in content || 'access_token' in content,
  });
  // On macOS the login is in the Keychain, where a refreshed token must be saved too.
  const keychains = process.platform === 'darwin' ? [join(homedir(), 'Library/Keychains')] : [];
  const access = {
    readable: [stateFile(cli), ...signIn.readable],
    writable: [...folders, ...linked, ...keychains, ...signIn.writable],
    protected: [...unchangeable, ...signIn.protected],
  };
  return { access, leftOut: signIn.leftOut };
}

function stateFile({ env }: Cli): string {
  return join(env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json');
}

/** The profiles by which Claude Code signs in to the Anthropic Console. A profile can say where its login lies. */
function consoleProfiles(env: Env): { folder: string; configs: string[]; logins: string[] } {
  const folder = env.ANTHROPIC_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'anthropic');
  const filesIn = (name: string): string[] => listDirectory(join(folder, name)).map((file) => join(folder, name, file));
  const configs = filesIn('configs');
  const named = configs.flatMap((file) =>
    asPath(asString(asObject(asObject(readJson(file)).authentication).credentials_path) ?? ''),
  );
  return { folder, configs, logins: [...filesIn('credentials'), ...named] };
}
