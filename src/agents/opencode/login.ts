import { join } from 'node:path';
import { readJson } from '../../common/files.js';
import { asObject, parseJson, type JsonObject } from '../../common/json.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import type { Cli } from '../agent.js';
import { askCli } from '../cli.js';
import { openCodeFolders } from './folders.js';
import { ownLaunchDirectory } from './launch-directory.js';
import { writeConfigCopy } from './user-config.js';

/** OpenCode's own hosted service. It needs no login, and is where a run goes that has nowhere else to go. */
export const HOSTED_PROVIDER = 'opencode';

/** Whether the user has set up any provider or model. Asking OpenCode takes a second, so it comes last. */
export async function hasProvider(cli: Cli, config: JsonObject): Promise<boolean> {
  if (config.model || Object.keys({ ...asObject(config.provider), ...storedLogins(cli) }).length > 0) return true;
  const { stdout, stderr } = await withTempDirectory((temp) =>
    askCli(cli, ['auth', 'list'], { cwd: ownLaunchDirectory(cli.stateDir, temp), env: writeConfigCopy({}, temp) }),
  );
  return /[1-9]\d* (?:credential|environment variable)/.test(stdout + stderr);
}

export function choseHostedProvider(cli: Cli, config: JsonObject, model: string | undefined): boolean {
  const isConfigured = HOSTED_PROVIDER in { ...asObject(config.provider), ...storedLogins(cli) };
  return isConfigured || Boolean(cli.env.OPENCODE_API_KEY) || model?.startsWith(`${HOSTED_PROVIDER}/`) === true;
}

export function storedLogins({ env }: Cli): JsonObject {
  return asObject(parseJson(env.OPENCODE_AUTH_CONTENT ?? '') ?? readJson(join(openCodeFolders(env).data, 'auth.json')));
}
