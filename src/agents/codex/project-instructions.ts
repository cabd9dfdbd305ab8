import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { asArray, asObject, asString } from '../../common/json.js';
import { ancestors, isInside, toPosix } from '../../common/paths.js';
import type { Cli, Task } from '../agent.js';
import { askCliOnce } from '../cli.js';
import { projectOf } from '../project.js';
import { askAppServer } from './app-server.js';
import { ruleFiles } from './exec-rules.js';
import { askSettings, quietConfig, type CodexSettings } from './settings.js';
import { configArguments, type Config } from './toml.js';

/** The keys of a project's config that can put text before the model. */
const INSTRUCTION_KEY = /instructions|compact_prompt|^(?:skills|model_catalog_json|project_root_markers)$/;

export interface RunSettings {
  settings: CodexSettings;
  /** For the run's command line. */
  config?: Config;
  /** What Codex must be able to read for that. */
  readable?: string[];
  warnings?: string[];
}

/**
 * Codex looks for AGENTS.md from inside its sandbox, which puts an empty `.git` in a writable directory. A write run in a
 * subfolder would take that for the top of the project. So the real `.git` is named by a path that fits only at the top.
 */
export function rootMarkerConfig(task: Task, { config }: CodexSettings): Config {
  const { workRoot } = projectOf(task);
  const hasOwnMarkers = JSON.stringify(config.project_root_markers ?? ['.git']) !== '[".git"]';
  if (!task.write || task.cwd === workRoot || hasOwnMarkers) return {};
  const above = dirname(dirname(workRoot));
  return { project_root_markers: [toPosix(join(relative(workRoot, above), relative(above, workRoot), '.git'))] };
}

/** The settings under which Codex takes no instruction from the project: no AGENTS.md, skill or config. The user's own stay. */
export async function withoutProjectInstructions(task: Task, cli: Cli, usual: CodexSettings): Promise<RunSettings> {
  const { config: distrust, ...rest } = distrustProject(task, usual);
  const settings = distrust ? await askSettings(task, cli, distrust) : usual;
  const skills = await projectSkills(task, cli, distrust);
  const own = asArray(asObject(usual.config.skills).config) as Config[];
  const config = {
    ...distrust,
    project_doc_max_bytes: 0,
    // Keeping the list from the model is not enough: `$name` anywhere in a prompt, as in a diff, loads that skill.
    ...(skills.length > 0 && { 'skills.config': [...own, ...skills.map((path) => ({ path, enabled: false }))] }),
  };
  return { settings, config, ...rest };
}

/**
 * Keeps Codex from loading the config among the run's files: in a copy always, since the user has trusted only their
 * checkout, and in the checkout if it holds instructions.
 */
function distrustProject(
  task: Task,
  { folders, runFolders, projectKeys }: CodexSettings,
): Omit<RunSettings, 'settings'> {
  const { workRoot } = projectOf(task);
  const untrusted = (paths: string[]): Config =>
    Object.fromEntries(paths.map((path) => [path, { trust_level: 'untrusted' }]));
  const projects = untrusted(ancestors(task.cwd).filter((folder) => isInside(workRoot, folder)));
  const ofProject = folders.filter(({ type }) => type === 'project').map(({ path }) => path);
  if (task.origin === undefined) {
    const key = projectKeys.find((each) => INSTRUCTION_KEY.test(each));
    if (key === undefined) return {};
    return {
      config: { projects: { ...projects, ...untrusted(ofProject.map((path) => dirname(path))) } },
      warnings: [`The project's Codex config sets ${key}, which could instruct a reviewer, so it was not loaded.`],
    };
  }

  const rules = ofProject.flatMap(ruleFiles);
  if (rules.length === 0) return runFolders.some((path) => isInside(workRoot, path)) ? { config: { projects } } : {};
  // The checkout's rules for commands must still hold. The hub's own folder around the copy becomes a project with just those.
  const around = dirname(workRoot);
  const lent = join(around, '.codex');
  mkdirSync(join(lent, 'rules'), { recursive: true });
  for (const [index, { text }] of rules.entries()) {
    // Another reviewer's Codex may be reading the file, so it is never written twice.
    const file = join(lent, 'rules', `${index}.rules`);
    if (!existsSync(file)) writeFileSync(file, text);
  }
  return {
    config: {
      project_root_markers: [basename(workRoot)],
      projects: { ...projects, [around]: { trust_level: 'trusted' } },
    },
    readable: [lent],
  };
}

async function projectSkills(task: Task, cli: Cli, config: Config = {}): Promise<string[]> {
  if (!(await askCliOnce(cli, ['--help'])).includes('app-server')) return [];
  const options = configArguments({ ...(await quietConfig(cli)), 'skills.bundled.enabled': false, ...config });
  const [reply = {}] = await askAppServer(task, cli, options, [
    { method: 'skills/list', params: { cwds: [task.cwd] } },
  ]);
  return asArray(reply.data)
    .flatMap((entry) => asArray(asObject(entry).skills).map(asObject))
    .filter(({ scope }) => scope === 'repo')
    .flatMap(({ path }) => asString(path) ?? []);
}
