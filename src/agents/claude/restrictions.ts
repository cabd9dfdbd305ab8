import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { listDirectory } from '../../common/files.js';
import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import { relativePosix, toPosix } from '../../common/paths.js';
import { isLinkedWorktree, locateRepository } from '../../git/locate.js';
import type { Task } from '../agent.js';
import { projectOf, readConfig, withCopy, type Project } from '../project.js';
import { matchesPathGlob } from '../wildcard.js';

const PATH_RULE = /^(Read|Edit|Write|Grep|Glob|NotebookEdit|MultiEdit)\((.+)\)$/s;
const MANAGED_FOLDERS: Partial<Record<string, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};
/** The keys that the hub obeys in a project's settings, or that mean nothing to a run. */
const OBEYED_KEYS = [
  '$schema',
  'permissions',
  'availableModels',
  'enforceAvailableModels',
  'deniedModels',
  'sandbox',
  'claudeMdExcludes',
];
/** What the names in the hub's state folder are made of. */
const NAME_CHARACTERS = 'abcdefghijklmnopqrstuvwxyz0123456789._-';

interface Source {
  file: string;
  /** What a rule's leading slash stands for. */
  base: string;
  values: JsonObject;
}

export interface Restrictions {
  /** To merge into the only settings file that Claude Code loads. */
  settings: JsonObject;
  /** False if a file asks for Claude Code's own sandbox around commands, which the hub does not start. */
  allowsShell: boolean;
  warnings: string[];
}

/** All that narrows a run in the user's, the project's and the local settings, none of which is loaded as it is. */
export function readRestrictions(task: Task, configDir: string): Restrictions {
  const project = projectOf(task);
  const read = (file: string, base: string): Source => ({ file, base, values: readConfig(file) });
  const user = read(join(configDir, 'settings.json'), configDir);
  const ofProject = [
    ...project.folders.flatMap((folder) =>
      ['settings.json', 'settings.local.json'].map((name) => read(join(folder, '.claude', name), folder)),
    ),
    ...mainCheckoutOf(project).map((main) => read(join(main, '.claude/settings.local.json'), project.root)),
  ].filter(({ file }) => file !== user.file);
  const sources = [user, ...ofProject];
  // Claude Code loads the managed files by itself, but their paths do not name a worktree.
  const managed = task.origin === undefined ? [] : managedFiles().map((file) => read(file, project.directory));

  const rules = (kind: 'deny' | 'ask'): string[] =>
    [...sources, ...managed].flatMap((source) =>
      strings(asObject(source.values.permissions)[kind]).flatMap((rule) =>
        anchorRule(rule, source.base, ofProject.includes(source) ? source.base : project.directory, project),
      ),
    );
  const anySets = (holds: (values: JsonObject) => unknown): true | undefined =>
    sources.some(({ values }) => holds(values) === true) || undefined;
  const ownPaths = task.protectedPaths.map((path) => `Edit(${absolutePattern(`${literal(path)}/**`)})`);
  const deniedModels = sources.flatMap(({ values }) => strings(values.deniedModels));
  const wantsSandbox = anySets(({ sandbox }) => asObject(sandbox).enabled);
  return {
    settings: {
      permissions: {
        deny: [...new Set([...rules('deny'), ...ownPaths])],
        ask: [...new Set(rules('ask'))],
        blockReadsOutsideWorkingDirectories: anySets(
          ({ permissions }) => asObject(permissions).blockReadsOutsideWorkingDirectories,
        ),
      },
      availableModels: availableModels(sources),
      enforceAvailableModels: anySets((values) => values.enforceAvailableModels),
      deniedModels: deniedModels.length > 0 ? deniedModels : undefined,
    },
    allowsShell: !wantsSandbox,
    warnings: [...ofProject.flatMap(unloadedKeys), ...unrunHooks(user)],
  };
}

/** In a linked worktree, Claude Code also takes the local settings of the main checkout. */
function mainCheckoutOf({ root }: Project): string[] {
  const repository = locateRepository(root);
  return repository && isLinkedWorktree(repository) ? [dirname(repository.commonDir)] : [];
}

/** Makes the test for a path that one of the rules in `settings` keeps from being read, or from being edited. */
export function deniedPathTest({ permissions }: JsonObject, tool: 'Read' | 'Edit'): (path: string) => boolean {
  const rules = [asObject(permissions).deny, asObject(permissions).ask].flatMap(strings);
  const globs = rules.flatMap((rule) => new RegExp(String.raw`^${tool}\(/(/.*)\)$`, 's').exec(rule)?.[1] ?? []);
  return (path) => globs.some((glob) => matchesPathGlob(glob, absolutePattern(path)));
}

/**
 * `settings` with rules against reading the task's concealed folder. A denial has no exceptions, and more worktrees may
 * appear during the run. So each rule denies the names that first differ from the worktree's path at one character.
 */
export function withConcealment(settings: JsonObject, { concealed }: Task): JsonObject {
  if (!concealed) return settings;
  const way = relativePosix(concealed.folder, dirname(concealed.except));
  const rules = Array.from(way).map((character, index) => {
    const others = `[${NAME_CHARACTERS.replace(character, '')}]`;
    return `Read(${absolutePattern(`${literal(concealed.folder)}/${way.slice(0, index)}${others}*`)})`;
  });
  const permissions = asObject(settings.permissions);
  return { ...settings, permissions: { ...permissions, deny: [...strings(permissions.deny), ...rules] } };
}

/**
 * A rule's path is read from the file that holds it or from the working directory, and neither is the same in a run.
 * So the rule is also given with absolute paths, in the user's checkout and in the worktree.
 */
function anchorRule(rule: string, base: string, directory: string, project: Project): string[] {
  const [, tool, pattern = ''] = PATH_RULE.exec(rule.trim()) ?? [];
  if (tool === undefined || pattern.startsWith('!')) return [rule];
  const below = (folder: string, rest: string): string[] =>
    withCopy(project, join(folder, rest)).map((path) => {
      const prefix = [project.workRoot, folder].find((each) => path.startsWith(each)) ?? '';
      return `${tool}(${absolutePattern(literal(prefix) + path.slice(prefix.length))})`;
    });
  if (pattern.startsWith('//')) return [rule, ...(isAbsolute(pattern) ? below('/', pattern.slice(2)) : [])];
  if (pattern.startsWith('~/')) return [rule, ...below(homedir(), pattern.slice(2))];
  if (pattern.startsWith('/')) return below(base, pattern);
  // As in .gitignore, a bare name matches at any depth.
  return [rule, ...below(directory, /\/./.test(pattern) ? pattern : `**/${pattern}`)];
}

/** `?` stands in for each character that a rule would not take literally. */
function literal(path: string): string {
  return toPosix(path).replace(/[*[\]()\\]/g, '?');
}

function absolutePattern(path: string): string {
  return `/${toPosix(path).replace(/^([A-Za-z]):/, (_, drive: string) => `/${drive.toLowerCase()}`)}`;
}

function availableModels(sources: Source[]): string[] | undefined {
  const limiting = sources.filter(({ values }) => Array.isArray(values.availableModels));
  const [first, ...others] = limiting.map(({ values }) => strings(values.availableModels));
  const common = first?.filter((model) => others.every((list) => list.includes(model)));
  if (common?.length !== 0 || others.length === 0) return common;
  const files = limiting.map(({ file }) => file).join(' and ');
  throw new HubError(
    'agent_error',
    `No model is in the availableModels of all of ${files}.`,
    'Make those lists agree.',
  );
}

export function managedFolder(): string {
  return MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code';
}

export function managedFiles(): string[] {
  const folder = managedFolder();
  const parts = listDirectory(join(folder, 'managed-settings.d')).filter((name) => name.endsWith('.json'));
  return [join(folder, 'managed-settings.json'), ...parts.map((name) => join(folder, 'managed-settings.d', name))];
}

function unloadedKeys({ file, values }: Source): string[] {
  if (Object.keys(values).every((key) => OBEYED_KEYS.includes(key))) return [];
  return [`Only the restrictions in ${file} apply. The rest of that file, such as hooks and env, is not loaded.`];
}

function unrunHooks({ file, values }: Source): string[] {
  if (asArray(asObject(values.hooks).PreToolUse).length === 0) return [];
  return [`The hub runs no hooks, so the PreToolUse hooks in ${file} did not check this run.`];
}

function strings(list: unknown): string[] {
  return asArray(list).flatMap((each) => asString(each) ?? []);
}
