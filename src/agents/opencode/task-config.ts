import { asString } from '../../common/json.js';
import { relativePosix, toPosix } from '../../common/paths.js';
import type { Cli, Task } from '../agent.js';
import { projectOf } from '../project.js';
import { withheldVariables } from '../sign-in/variables.js';
import { ownLaunchDirectory } from './launch-directory.js';
import { findPersona, hasAgentFile, type Persona } from './persona.js';
import { readProjectSources } from './project-config.js';
import { readServedConfig } from './served-config.js';
import { readUserConfig, type ConfigSource, type UserConfig } from './user-config.js';
import { isDenied, rulesOf, type Rule } from './user-rules.js';

/** All of OpenCode's config that bears on a task. */
export interface TaskConfig {
  /** With the variables that a served config needs. */
  cli: Cli;
  served: Awaited<ReturnType<typeof readServedConfig>>;
  user: UserConfig;
  project: ConfigSource[];
  persona: Persona;
  userRules: Rule[][];
  /** The hub's empty directory, in which a new session starts. */
  ownDirectory: string;
}

export async function readTaskConfig(task: Task, installed: Cli): Promise<TaskConfig> {
  const served = await readServedConfig(installed);
  const env = { ...installed.env, ...served.env };
  const user = readUserConfig(env, served.sources, withheldVariables());
  const cli = { ...installed, env: { ...env, ...user.variables } };
  const project = readProjectSources(projectOf(task));
  const sources = [...user.sources, ...project];
  const ownDirectory = ownLaunchDirectory(cli.stateDir, task.tempDir);
  const persona = task.persona ? await findPersona(task.persona, task, cli, user, ownDirectory) : {};
  // The agent that OpenCode would use by hand, whose restrictions hold for the hub's agent too.
  const usual = task.persona ?? sources.flatMap(({ values }) => asString(values.default_agent) ?? []).at(-1) ?? 'build';
  const { rules = [] } =
    !task.persona && hasAgentFile(usual, task, user)
      ? await findPersona(usual, task, cli, user, ownDirectory)
      : persona;
  const userRules = [...sources.map(({ values }) => rulesOf(values, usual)), rules].filter((list) => list.length > 0);
  return { cli, served, user, project, persona, userRules, ownDirectory };
}

export function deniedReadTest(task: Task, userRules: Rule[][]): (path: string) => boolean {
  const { root } = projectOf(task);
  // A rule for every path takes the tool away, and singles out no file.
  const lists = userRules.map((rules) => rules.filter(({ pattern, action }) => pattern !== '*' || action === 'allow'));
  return (path) => isDenied(lists, 'read', [relativePosix(root, path), toPosix(path)]);
}
