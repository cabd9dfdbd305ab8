import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { binSetting, type Agent } from '../agents/agent.js';
import { expandHome } from '../common/paths.js';
import type { Declaration } from '../config/declared-agents.js';
import { pathMistake } from '../config/path-setting.js';
import type { ProjectKey } from '../config/project-config.js';
import { CONFIG_FILE, readSetting, readSettings, type Env, type Source } from '../config/setting.js';
import { configProblems, mergeProblems } from '../hub/config-problems.js';
import { ALL_SETTINGS, configKey } from '../hub/known-settings.js';
import { SECRET_NAME } from '../policy/assigned-secrets.js';
import { redactDeep } from '../policy/redact.js';
import { table } from './columns.js';
import { defineCommand, JSON_OPTION, usageError } from './command.js';
import { currentProject, type CurrentProject } from './current-project.js';
import { paint, plain, print, printJson, terminalWidth } from './output.js';

interface Row {
  name: string;
  /** The setting's key in the user's file. */
  key?: string;
  value: unknown;
  source: Source['kind'] | 'project_file';
  file?: string;
  line?: number;
  /** The value that was set is not valid, and `value` is used in its place. */
  invalid?: true;
}

export const command = defineCommand({
  usage: '',
  summary: "Print each setting with where its value came from, and the keys of the project's file.",
  options: { json: JSON_OPTION },
  run({ options, positionals, hub }) {
    if (positionals.length > 0) throw usageError('config takes no arguments.');
    const user = hub.env[CONFIG_FILE];
    const project = currentProject();
    const inFile = configProblems(hub.env);
    const inValues = ALL_SETTINGS.flatMap((setting) => readSettings({ setting }, hub.env).problems);
    const invalid = mergeProblems(
      inFile.filter(({ kind }) => kind === 'invalid'),
      inValues,
    );
    const problems = [...invalid.map(({ message }) => message), ...(project?.error ? [project.error] : [])];
    const result = redactDeep(hub.redact, {
      ok: problems.length === 0,
      userFile: { path: user?.path ?? null, found: user?.found ?? false },
      projectFile: { path: project?.path ?? null, found: project?.found ?? false },
      settings: settingRows(hub.env),
      agents: hub.agents.all.flatMap(({ declaration }) => (declaration ? shownDeclaration(declaration) : [])),
      project: projectRows(project),
      problems,
      warnings: [
        ...inFile.filter(({ kind }) => kind === 'ignored').map(({ message }) => message),
        ...(project?.file?.config.warnings ?? []),
        ...hub.settings.allowedRoots.flatMap(rootWarning),
        ...hub.agents.all.flatMap(programWarning),
      ],
    });

    if (options.json) printJson(result);
    else {
      print(`${fileLine('Your file', result.userFile)}\n${fileLine("The project's file", result.projectFile)}\n`);
      print(
        table(
          [...result.settings, ...result.agents.flatMap(declarationRows), ...result.project].map(cells),
          terminalWidth(),
        ),
      );
      // Every command starts by printing the hub's own problems.
      const printed = hub.problems.map(({ message }) => hub.redact(message));
      for (const message of [...result.problems, ...result.warnings]) if (!printed.includes(message)) hub.log(message);
    }
    return result.ok ? 0 : 1;
  },
});

function rootWarning(root: string): string[] {
  const fault = faultOfPath(root);
  return fault ? [`The root ${JSON.stringify(root)} ${fault}, so it allows nothing${advice(root)}.`] : [];
}

/** A bare name is looked for on PATH. */
function programWarning(agent: Agent): string[] {
  const { program = '', title } = agent;
  const fault = /[\\/]/.test(program) && faultOfPath(program);
  return fault
    ? [`${binSetting(agent)}=${JSON.stringify(program)} ${fault}, so ${title} cannot run${advice(program)}.`]
    : [];
}

/** A path that is merely missing is left to `doctor`. */
function faultOfPath(typed: string): string | undefined {
  const path = expandHome(typed);
  if (!isAbsolute(path)) return 'is not absolute';
  return pathMistake(typed) && !existsSync(path) ? 'does not exist' : undefined;
}

function advice(path: string): string {
  const mistake = pathMistake(path);
  return mistake ? `: ${mistake}` : '';
}

function settingRows(env: Env): Row[] {
  return ALL_SETTINGS.map((setting) => {
    const { value, source, problem } = readSetting(setting, env);
    const { kind, ...place } = source;
    const shown = value === undefined ? null : setting.secret ? '(hidden)' : hideQuery(value);
    return {
      name: setting.name,
      key: configKey(setting),
      value: shown,
      source: kind,
      ...place,
      invalid: problem && true,
    };
  });
}

/** A gateway's URL may carry its key in the query. */
function hideQuery(value: unknown): unknown {
  return typeof value === 'string' ? value.replace(/^(https?:\/\/[^?\s]+)\?.*/s, '$1?(hidden)') : value;
}

/** Any of a declared agent's variables may hold a key, so only their names are shown. */
function shownDeclaration({ command, env, ...rest }: Declaration): Declaration {
  const isSecretOption = (word = ''): boolean => word.startsWith('-') && (SECRET_NAME.test(word) || /key$/i.test(word));
  const shownWord = (word: string, index: number): string => {
    const [option = word] = word.split('=', 1);
    if (option !== word && isSecretOption(option)) return `${option}=(hidden)`;
    return isSecretOption(command[index - 1]?.replace(/.*=.*/s, '')) ? '(hidden)' : String(hideQuery(word));
  };
  return {
    ...rest,
    command: command.map(shownWord),
    env: Object.fromEntries(Object.keys(env).map((name) => [name, '(hidden)'])),
  };
}

function declarationRows({ name, file, line, mistake, ...keys }: Declaration): Row[] {
  const place = { source: 'user_file', file, line } as const;
  if (mistake !== undefined) return [{ name: `agents.${name}`, value: null, ...place, invalid: true }];
  return Object.entries(keys).map(([key, value]) => ({ name: `agents.${name}.${key}`, value, ...place }));
}

function projectRows(project: CurrentProject | undefined): Row[] {
  if (!project?.file) return [];
  const { config, lines } = project.file;
  const values: [ProjectKey, unknown][] = [
    ['setup', config.setup],
    ['check', config.check],
    ['tests', config.tests],
    ['include', config.include],
    ['review.exclude', config.review.exclude],
  ];
  return values.map(([name, value = null]) =>
    lines.has(name)
      ? { name, value, source: 'project_file', file: project.path, line: lines.get(name) }
      : { name, value, source: 'default' },
  );
}

function fileLine(title: string, { path, found }: { path: string | null; found: boolean }): string {
  return plain(`${title}: ${path === null ? 'none' : found ? path : `${path} (not there)`}`);
}

function cells({ name, value, source, file = '', line = 0, invalid }: Row): string[] {
  const origin = {
    default: 'default',
    environment: 'environment',
    env_file: file,
    user_file: `your file, line ${line}`,
    project_file: `the project's file, line ${line}`,
  }[source];
  const shown = plain(value === null ? 'none' : JSON.stringify(value));
  return [
    name,
    source === 'default' ? paint('dim', origin) : plain(origin),
    invalid ? `${shown}, in place of a bad value` : shown,
  ];
}
