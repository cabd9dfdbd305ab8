import { join } from 'node:path';
import { codexHome } from '../../agents/codex/home.js';
import { asArray, type JsonObject } from '../../common/json.js';
import type { Hub } from '../../hub/hub.js';
import { NAME } from '../../package.js';
import { RUN_MARKER } from '../../process/tree-members.js';
import { editConfig, readConfig, sameValue } from './config-file.js';
import { hostCommand } from './host-program.js';
import { addition, removal, type Host } from './host.js';
import { serverEntry, toolTimeoutSeconds } from './registration.js';
import { formatServer, readServer, setServer } from './toml-server.js';

const TITLE = 'Codex';

/** Codex starts a server with a bare environment. These lead the CLIs to their logins and to the network. */
const FORWARDED = [
  RUN_MARKER,
  'CODEX_HOME',
  'CLAUDE_CONFIG_DIR',
  'OPENAI_API_KEY',
  'ANTHROPIC_API_KEY',
  'OPENROUTER_API_KEY',
  'AGENT_CONFIG',
  // Hubs share their runs and locks only if they find the same state folder.
  'AGENT_STATE_DIR',
  'XDG_STATE_HOME',
  'XDG_CONFIG_HOME',
  'XDG_DATA_HOME',
  'XDG_CACHE_HOME',
];
/** Variables that Codex forwards to the hub if the user has them set. Only names are written to the config. */
const FORWARDED_IF_SET =
  /^(?:(?:AGENT|ADVISOR(?!_HTTP|_TRANSPORT)|DELEGATE|SECOND_OPINION|OPENAI|ANTHROPIC|OPENROUTER|OLLAMA|OPENCODE)_\w+|\w+_API_KEY|(?:HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|CLAUDE_CODE_OAUTH_TOKEN)$/i;

/** `codex mcp add` cannot set a timeout, and over an existing entry it drops the comments above. So it only begins one. */
export const codex: Host = {
  add(registration, context) {
    const file = configFile(context.hub);
    const earlier = readConfig(file, readServer);
    const entry = serverEntry(registration, earlier);
    const wanted = {
      ...(earlier?.url === undefined && earlier),
      ...entry,
      env_vars: forwardedNames(earlier, entry.env, context.hub),
      tool_timeout_sec: toolTimeoutSeconds(entry),
    };
    if (sameValue(earlier, wanted)) return addition(TITLE, [], entry);
    const begin = hostCommand('codex', ['mcp', 'add', NAME, '--', entry.command, ...entry.args], context);
    const complete = editConfig(file, `Set in ${file}:\n${formatServer(wanted)}`, (text) => setServer(text, wanted));
    return addition(TITLE, earlier ? [complete] : [begin, complete], entry);
  },

  remove({ hub }) {
    const file = configFile(hub);
    if (!readConfig(file, readServer)) return removal(TITLE, []);
    return removal(TITLE, [editConfig(file, `Remove [mcp_servers.${NAME}] from ${file}`, (text) => setServer(text))]);
  },
};

function configFile({ env }: Hub): string {
  return join(codexHome(env), 'config.toml');
}

function forwardedNames(earlier: JsonObject | undefined, fixed: JsonObject, { env }: Hub): unknown[] {
  const inUse = Object.keys(env).filter((name) => FORWARDED_IF_SET.test(name) && !(name in fixed));
  return [...new Set([...asArray(earlier?.env_vars), ...FORWARDED, ...inUse.sort()])];
}
