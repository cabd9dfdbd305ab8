import { copyFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { readText } from '../../common/files.js';
import { asObject, asString, isObject, parseJson } from '../../common/json.js';
import { realPath } from '../../common/paths.js';
import { isInsideAny } from '../../policy/allowlist.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import type { Cli, Task } from '../agent.js';
import { askCli } from '../cli.js';
import { projectFolders } from './instructions.js';
import { CONFIG_FILES, parseConfig, writeConfigCopy, type UserConfig } from './user-config.js';

/** All that a named agent lends to a run. */
export interface Persona {
  prompt?: string;
  model?: string;
}

/** Has OpenCode resolve the named agent, since it would silently run its default agent for a name it does not know. */
export async function findPersona(name: string, task: Task, cli: Cli, user: UserConfig, cwd: string): Promise<Persona> {
  const inProject = (...paths: string[]): string[] =>
    projectFolders(task)
      .flatMap((folder) => paths.flatMap((path) => realPath(join(folder, path)) ?? []))
      .filter((file) => isInsideAny(task.roots, file));

  // Taken as plain text: OpenCode would expand a {file:…} or {env:…} that the project put there.
  const declared = inProject(...CONFIG_FILES)
    .map((file) => asObject(parseConfig(readText(file) ?? '', file).agent)[name])
    .findLast(isObject);
  if (declared) return { prompt: asString(declared.prompt), model: asString(declared.model) };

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
    return askCli(cli, ['debug', 'agent', name], { cwd, env });
  });
  const agent = parseJson(stdout);
  if (!isObject(agent)) {
    const hint = '`opencode agent list` shows the names. Leave agent out to use none.';
    throw new HubError('invalid_argument', `OpenCode has no agent named "${name}".`, hint);
  }
  const { providerID, modelID } = asObject(agent.model);
  const model = typeof providerID === 'string' && typeof modelID === 'string' ? `${providerID}/${modelID}` : undefined;
  return { prompt: asString(agent.prompt), model };
}
