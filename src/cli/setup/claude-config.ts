import { homedir } from 'node:os';
import { join } from 'node:path';
import { asObject, isObject, type JsonObject } from '../../common/json.js';
import type { Hub } from '../../hub/hub.js';
import { NAME } from '../../package.js';
import { readConfig } from './config-file.js';

// Claude Code's config files are read directly, because `claude mcp get` starts the server. Only its own commands
// change them.

export function registeredServer({ env }: Hub): JsonObject | undefined {
  const entry = asObject(readObject(join(env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json')).mcpServers)[NAME];
  return isObject(entry) ? entry : undefined;
}

export function isPluginAdded({ env }: Hub): boolean {
  const folder = env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
  return NAME in readObject(join(folder, 'plugins', 'known_marketplaces.json'));
}

function readObject(file: string): JsonObject {
  return readConfig(file, (text) => asObject(JSON.parse(text.trim() || '{}')));
}
