import { join } from 'node:path';
import { codexHome } from '../../agents/codex/home.js';
import { asArray, type JsonObject } from '../../common/json.js';
import type { Hub } from '../../hub/hub.js';
import { NAME } from '../../package.js';
import { editConfig, lineEnding, readConfig, sameValue } from './config-file.js';
import { USUAL_VARIABLES, variablesInUse } from './forwarded.js';
import { hostCommand } from './host-program.js';
import { addition, removal, type Host } from './host.js';
import { serverEntry, toolTimeoutSeconds } from './registration.js';
import { formatServer, parseToml, readServer, setServer } from './toml-server.js';

const TITLE = 'Codex';

/**
 * `codex mcp add` cannot set a timeout, and over an existing entry it drops the comments above. So it only begins an
 * entry, and only in a file with LF line endings, which it gives to every line.
 */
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
    const hasCrlf = readConfig(file, lineEnding) !== '\n';
    return addition(TITLE, earlier || hasCrlf ? [complete] : [begin, complete], entry);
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

/** Codex starts a server with a bare environment and the variables that its entry names. No value is written. */
function forwardedNames(earlier: JsonObject | undefined, fixed: JsonObject, hub: Hub): unknown[] {
  const inUse = variablesInUse(hub, readConfig(configFile(hub), parseToml)).filter((name) => !(name in fixed));
  return [...new Set([...asArray(earlier?.env_vars), ...USUAL_VARIABLES, ...inUse])];
}
