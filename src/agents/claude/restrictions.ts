import { dirname, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import { isLinkedWorktree, locateRepository } from '../../git/locate.js';
import type { Task } from '../agent.js';
import { projectOf, readConfig, type Project } from '../project.js';
import { managedFiles } from './managed-settings.js';
import { anchorRule, concealmentRules, editRuleFor, ruleMatcher } from './path-rules.js';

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
  const ownPaths = task.protectedPaths.map(editRuleFor);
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
  return ruleMatcher(rules, tool);
}

/** `settings` with rules against reading the task's concealed folder. */
export function withConcealment(settings: JsonObject, { concealed }: Task): JsonObject {
  if (!concealed) return settings;
  const permissions = asObject(settings.permissions);
  const deny = [...strings(permissions.deny), ...concealmentRules(concealed)];
  return { ...settings, permissions: { ...permissions, deny } };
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
