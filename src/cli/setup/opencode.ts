import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openCodeFolders } from '../../agents/opencode/folders.js';
import { asArray, asObject, isObject, type JsonObject } from '../../common/json.js';
import type { Hub } from '../../hub/hub.js';
import { NAME } from '../../package.js';
import { editConfig, readConfig, sameValue } from './config-file.js';
import { addition, removal, type Host } from './host.js';
import { parseJsonc, removeProperty, setProperty } from './jsonc.js';
import { serverEntry, toolTimeoutSeconds } from './registration.js';

const TITLE = 'OpenCode';
/** OpenCode merges all three, and the first wins. */
export const OPENCODE_FILE_NAMES = ['opencode.jsonc', 'opencode.json', 'config.json'];
const EMPTY_CONFIG = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n';
const PATH = ['mcp', NAME];

/** `opencode mcp add` cannot set a timeout, reformats the entry before its own and moves comments, so it is not used. */
export const opencode: Host = {
  add(registration, { hub }) {
    const files = configFiles(hub);
    const file =
      files.find(registeredIn) ?? files.find(existsSync) ?? join(openCodeFolders(hub.env).config, 'opencode.json');
    const earlier = registeredIn(file);
    const entry = serverEntry(registration, {
      args: asArray(earlier?.command),
      env: earlier?.environment,
    });
    const wanted = {
      ...(earlier?.url === undefined && earlier),
      type: 'local',
      command: [entry.command, ...entry.args],
      environment: entry.env,
      enabled: true,
      timeout: toolTimeoutSeconds(entry) * 1000,
    };
    if (sameValue(earlier, wanted)) return addition(TITLE, [], entry);
    const description = `Set mcp.${NAME} in ${file}:\n${JSON.stringify(wanted, null, 2)}`;
    const edit = (text: string): string => setProperty(text.trim() ? text : EMPTY_CONFIG, PATH, wanted);
    return addition(TITLE, [editConfig(file, description, edit)], entry);
  },

  remove({ hub }) {
    const steps = configFiles(hub)
      .filter(registeredIn)
      .map((file) => editConfig(file, `Remove mcp.${NAME} from ${file}`, (text) => removeProperty(text, PATH)));
    return removal(TITLE, steps);
  },
};

function configFiles(hub: Hub): string[] {
  return OPENCODE_FILE_NAMES.map((name) => join(openCodeFolders(hub.env).config, name));
}

function registeredIn(file: string): JsonObject | undefined {
  const entry = readConfig(file, (text) => (text.trim() ? asObject(parseJsonc(text).mcp)[NAME] : undefined));
  return isObject(entry) ? entry : undefined;
}
