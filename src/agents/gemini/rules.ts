import { isAbsolute, join } from 'node:path';
import { parse } from 'smol-toml';
import { HubError, messageOf } from '../../common/errors.js';
import { listDirectory } from '../../common/files.js';
import { asArray, asNumber, asObject, type JsonObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import { SHELL_TOOL } from '../../parsers/gemini.js';
import { readConfigText } from '../project.js';
import { expandPath, SYSTEM_FOLDER, textsAt, textsIn, userFolder, valueAt, type Settings } from './settings.js';

/** Other names by which settings and policies know a tool. */
const ALIASES: Partial<Record<string, string>> = {
  search_file_content: 'grep_search',
  GrepTool: 'grep_search',
  RipGrepTool: 'grep_search',
  GlobTool: 'glob',
  LSTool: 'list_directory',
  ReadFileTool: 'read_file',
  WriteFileTool: 'write_file',
  EditTool: 'replace',
  ShellTool: SHELL_TOOL,
};

/** A rule of Gemini CLI's policy engine, with the fields of its TOML. */
export type Rule = JsonObject & { toolName: string[] };

/** The rules by which the user and the project limit Gemini CLI, in the order in which they are tried. */
export function userRules(settings: Settings, env: Env): Rule[] {
  const { defaults, user, system } = settings;
  const own = [defaults, user, system].flatMap((source) => textsAt(source, 'policyPaths'));
  const rulesAt = (paths: string[]): Rule[] => readRules(paths.map((path) => expandPath(path, env)));
  return [
    ...settingsRules(settings),
    ...rulesAt(textsAt(user, 'adminPolicyPaths')),
    ...(own.length > 0 ? rulesAt(own) : readRules([join(userFolder(env), 'policies')])),
  ];
}

/** The rules that Gemini CLI loads by itself, and that outrank the hub's. */
export function organisationRules({ defaults, system }: Settings, env: Env): Rule[] {
  const named = [defaults, system].flatMap((source) => textsAt(source, 'adminPolicyPaths'));
  return readRules([join(SYSTEM_FOLDER, 'policies'), ...named.map((path) => expandPath(path, env))]);
}

export function appliesTo({ toolName }: Rule, tool: string): boolean {
  return toolName.includes(tool) || toolName.includes('*');
}

/** Whether `rule` decides on every call of its tools. */
function isUnconditional({ argsPattern, commandPrefix, commandRegex }: Rule): boolean {
  return (argsPattern ?? commandPrefix ?? commandRegex) === undefined;
}

/** Whether the rules let no call of `tool` through. A question counts as a denial, since nobody can answer it. */
export function deniesTool(rules: Rule[], tool: string): boolean {
  const deciding = rules.find((rule) => appliesTo(rule, tool) && (isUnconditional(rule) || rule.decision === 'allow'));
  return deciding !== undefined && deciding.decision !== 'allow';
}

/** The tool that an entry such as `run_shell_command(git)` names, and its command. */
export function parseEntry(entry: string): { tool: string; command?: string } {
  const [, name = entry, command] = /^([\w-]+)\((.*)\)$/.exec(entry.trim()) ?? [];
  return { tool: ALIASES[name] ?? name, command };
}

function settingsRules({ all }: Settings): Rule[] {
  return all
    .flatMap((source) => ['tools.exclude', 'tools.confirmationRequired'].flatMap((key) => textsAt(source, key)))
    .map(parseEntry)
    .map(({ tool, command }) => ({
      toolName: [tool],
      decision: 'deny',
      ...(command && tool === SHELL_TOOL && { commandPrefix: command }),
    }));
}

/** Each `tools.core` of the settings, which lists all that may be used. */
export function toolLists({ all }: Settings): ReturnType<typeof parseEntry>[][] {
  return all
    .filter((source) => Array.isArray(valueAt(source, 'tools.core')))
    .map((source) => textsAt(source, 'tools.core').map(parseEntry));
}

/** Those rules of the files and folders that bear on a built-in tool in a run, highest priority first. */
function readRules(paths: string[]): Rule[] {
  const files = paths
    .filter((path) => isAbsolute(path))
    .flatMap((path) => [path, ...listDirectory(path).map((name) => join(path, name))])
    .filter((path) => path.endsWith('.toml'));
  return files
    .flatMap((file) => asArray(parsePolicy(file).rule).map(asObject))
    .filter(({ mcpName, subagent, toolAnnotations }) => (mcpName ?? subagent ?? toolAnnotations) === undefined)
    .filter(({ interactive, modes = ['default'] }) => interactive !== true && appliesByDefault(textsIn(modes)))
    .sort((a, b) => (asNumber(b.priority) ?? 0) - (asNumber(a.priority) ?? 0))
    .map((rule) => ({ ...rule, toolName: textsIn(rule.toolName ?? '*').map((name) => parseEntry(name).tool) }));
}

function appliesByDefault(modes: string[]): boolean {
  return modes.length === 0 || modes.includes('default');
}

/** A file that cannot be parsed stops the run, because its denials would be lost. */
function parsePolicy(file: string): JsonObject {
  const text = readConfigText(file) ?? '';
  try {
    return parse(text);
  } catch (error) {
    const [cause] = messageOf(error).split('\n');
    throw new HubError('agent_error', `${file} is not valid TOML: ${cause ?? ''}`, "Correct the CLI's policy there.");
  }
}
