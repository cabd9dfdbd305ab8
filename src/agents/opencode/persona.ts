import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { asArray, asObject, asString, isObject, parseJson } from '../../common/json.js';
import { realPath, realPathOrGiven } from '../../common/paths.js';
import { isInsideAny } from '../../policy/allowlist.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import type { Cli, Task } from '../agent.js';
import { askCli } from '../cli.js';
import { projectOf } from '../project.js';
import { projectFolders, readProjectSources } from './project-config.js';
import { writeConfigCopy, type UserConfig } from './user-config.js';
import type { Rule } from './user-rules.js';

/** All that a named agent lends to a run. */
export interface Persona {
  prompt?: string;
  model?: string;
  /** The persona's permissions, which can only narrow the run's. */
  rules?: Rule[];
}

/** Has OpenCode resolve the named agent, since it would silently run its default agent for a name it does not know. */
export async function findPersona(name: string, task: Task, cli: Cli, user: UserConfig, cwd: string): Promise<Persona> {
  const inProject = (...paths: string[]): string[] =>
    [...projectFolders(task), ...projectOf(task).folders]
      .flatMap((folder) => paths.flatMap((path) => realPath(join(folder, path)) ?? []))
      .filter((file) => isInsideAny(task.roots, file));

  // Taken as plain text: OpenCode would expand a {file:…} or {env:…} that the project put there.
  const declared = readProjectSources(projectOf(task))
    .filter((source) => isInsideAny(task.roots, realPathOrGiven(source.name)))
    .map(({ values }) => asObject(values.agent)[name])
    .findLast(isObject);
  const lent = declared && { prompt: asString(declared.prompt), model: asString(declared.model) };
  if (lent && !hasAgentFile(name, task, user)) return lent;

  const files = [`agent/${name}.md`, `agents/${name}.md`];
  const markdown = [
    ...user.folders.flatMap((folder) => files.flatMap((file) => realPath(join(folder, file)) ?? [])),
    ...inProject(...files.map((file) => `.opencode/${file}`)),
  ].at(-1);

  const { stdout } = await withTempDirectory((temp) => {
    const env = writeConfigCopy(user.values, temp);
    const copy = join(temp, 'opencode/agent', `${name}.md`);
    mkdirSync(dirname(copy), { recursive: true });
    if (markdown) copyFileSync(markdown, copy);
    return askCli(cli, ['debug', 'agent', name, '--pure'], { cwd, env });
  });
  const agent = parseJson(stdout);
  if (!isObject(agent)) {
    const hint = '`opencode agent list` shows the names. Leave agent out to use none.';
    throw new HubError('invalid_argument', `OpenCode has no agent named "${name}".`, hint);
  }
  const { providerID, modelID } = asObject(agent.model);
  const model = typeof providerID === 'string' && typeof modelID === 'string' ? `${providerID}/${modelID}` : undefined;
  return { prompt: asString(agent.prompt), model, ...lent, rules: asArray(agent.permission) as Rule[] };
}

/** Only OpenCode can read the permissions in an agent's Markdown file. */
export function hasAgentFile(name: string, task: Task, user: UserConfig): boolean {
  const folders = [...user.folders, ...projectOf(task).folders.map((folder) => join(folder, '.opencode'))];
  return folders.some((folder) => ['agent', 'agents'].some((each) => existsSync(join(folder, each, `${name}.md`))));
}
