// The `[agents.NAME]` tables of the user's config file.
import { isAbsolute, normalize } from 'node:path';
import { expandLeadingHome } from './home-variables.js';
import { nearestName } from './nearest-name.js';
import { CONFIG_FILE, type Env } from './setting.js';
import { isTable, isTextList, type TomlEntry, type TomlFile } from './toml-file.js';
import { ignoredKey, invalidKey, type ConfigProblem } from './user-config.js';

/** An agent that speaks ACP. Its paths and values are as typed, so they may start with `~`. */
export interface Declaration {
  name: string;
  file: string;
  line: number;
  command: string[];
  /** The folders that it must write. */
  state: string[];
  /** The config in them that it must not change. */
  protect: string[];
  /** The repository's config for it. */
  hide: string[];
  env: Record<string, string>;
  /** Why it cannot run. Half a declaration could leave unprotected what the user meant to protect. */
  mistake?: string;
}

const BUILT_IN_NAMES = ['codex', 'opencode', 'claude', 'gemini', 'copilot'];
/** A member or a provider setting with one of these names means an API. */
const PROVIDER_NAME = /^(?:anthropic|ollama|openrouter|openai(?:[_-]compat(?:ible)?)?)$/;
const MAX_TYPOS = 2;

const isFullPath = (path: string): boolean => isAbsolute(expandLeadingHome(path));
const isProgram = (program = ''): boolean =>
  program.trim() !== '' && (isFullPath(program) || !/[\\/ ]/.test(program.trim()));
const isInRepository = (path: string): boolean =>
  !isFullPath(path) && !/^\.{0,2}[\\/]?$|^\.\.[\\/]|[*?]/.test(normalize(path));
/** A list of texts without a NUL, which no program can be given. */
const isWords = (value: unknown): value is string[] => isTextList(value) && !value.join('').includes('\0');

const FULL_PATHS = {
  accepts: (value: unknown) => isWords(value) && value.every(isFullPath),
  expected: 'a list of paths in quotes, each absolute or starting with ~/',
};
const KEYS = new Map<string, { accepts: (value: unknown) => boolean; expected: string }>([
  [
    'command',
    {
      accepts: (value) => isWords(value) && isProgram(value[0]),
      expected:
        'a list such as ["qwen", "--acp"], which starts with a name on PATH or an absolute path, and has each argument in quotes of its own',
    },
  ],
  ['state', FULL_PATHS],
  ['protect', FULL_PATHS],
  [
    'hide',
    {
      accepts: (value) => isWords(value) && value.every(isInRepository),
      expected: 'a list of paths inside a repository, such as [".qwen"], with no wildcards',
    },
  ],
  [
    'env',
    {
      accepts: (value) =>
        isTable(value) && isWords(Object.values(value)) && Object.keys(value).every((name) => /^[^=\0]+$/.test(name)),
      expected: 'a table of texts in quotes, such as { NAME = "value" }',
    },
  ],
]);

export function readDeclarations(env: Env): { declarations: Declaration[]; problems: ConfigProblem[] } {
  const toml = env[CONFIG_FILE]?.toml;
  const agents = toml?.entries().find(({ key }) => key === 'agents');
  const [declarations, problems]: [Declaration[], ConfigProblem[]] = [[], []];
  if (!toml || !agents) return { declarations, problems };
  if (!isTable(agents.value))
    return { declarations, problems: [invalidKey(toml, agents, 'expected tables such as [agents.NAME]')] };

  for (const table of toml.entries(agents)) {
    const name = (table.path.at(-1) ?? '').trim().toLowerCase();
    const fault = faultOfTable(name, table, declarations);
    const own = fault === undefined ? keyProblems(toml, table) : [invalidKey(toml, table, fault)];
    problems.push(...own);
    if (fault !== undefined) continue;
    const fields = toml.entries(table).filter(({ key, value }) => KEYS.get(key)?.accepts(value));
    declarations.push({
      ...{ name, file: toml.name, line: table.line, command: [], state: [], protect: [], hide: [], env: {} },
      ...Object.fromEntries(fields.map(({ key, value }) => [key, value])),
      mistake: own.find(({ kind }) => kind === 'invalid')?.message,
    });
  }
  return { declarations, problems };
}

function faultOfTable(name: string, { value }: TomlEntry, earlier: Declaration[]): string | undefined {
  if (BUILT_IN_NAMES.includes(name)) return "a built-in agent's name cannot be declared";
  if (PROVIDER_NAME.test(name)) return "a provider's name cannot be declared";
  if (!isTable(value)) return 'expected a table. Settings go above any [table]';
  if (!/^[a-z][a-z\d_-]{0,39}$/.test(name)) return 'expected a name of at most 40 letters, digits, _ and -';
  const twin = earlier.find((each) => each.name === name);
  return twin && `it is already declared on line ${twin.line}`;
}

function keyProblems(toml: TomlFile, table: TomlEntry): ConfigProblem[] {
  const fields = toml.entries(table);
  const known = [...KEYS.keys()];
  const problems = fields.flatMap((field) => {
    const twin = fields.find(({ key }) => key === field.key);
    if (twin && twin !== field) return invalidKey(toml, field, `it is already set on line ${twin.line}`);
    const rule = KEYS.get(field.key);
    if (rule) return rule.accepts(field.value) ? [] : invalidKey(toml, field, `expected ${rule.expected}`);
    if (field.key === 'args') return invalidKey(toml, field, 'the arguments go in the list of command');
    const meant = nearestName(field.key, known, MAX_TYPOS);
    if (meant !== undefined) return invalidKey(toml, field, `there is no such key. The nearest is ${meant}`);
    return ignoredKey(toml, field, `an agent has ${known.join(', ')}. Settings go above any [table].`);
  });
  const hasCommand = fields.some(({ key }) => key === 'command');
  return hasCommand ? problems : [...problems, invalidKey(toml, table, 'it has no command')];
}
