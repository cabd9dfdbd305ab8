import { join } from 'node:path';
import type { JsonObject } from '../../common/json.js';
import { realPathOrGiven } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import type { Task } from '../agent.js';
import { confinedShellVariables } from '../shell-startup.js';
import { confinedShell } from '../shell.js';
import { openCodeFolders } from './folders.js';
import { COMMAND_MARKER, POLICY_VARIABLE, type GuardPolicy } from './guard-policy.js';
import { instructionNames, webInstructions } from './instructions.js';
import { guardPolicy } from './permissions.js';
import { loginFile } from './stored-login.js';
import type { TaskConfig } from './task-config.js';
import { writeConfigCopy } from './user-config.js';

/** What a run lays over OpenCode's environment. Writes the copy of the user's config that it names. */
export function runEnvironment(task: Task, taskConfig: TaskConfig, config: JsonObject, catalogue?: string): Env {
  const { cli, served, user } = taskConfig;
  const shell = confinedShell(task);
  return {
    ...served.env,
    ...user.variables,
    // A provider's package is installed through this cache, and the usual one is read-only in the sandbox.
    ...(task.sandboxed && { npm_config_cache: join(openCodeFolders(cli.env).cache, 'npm') }),
    ...writeConfigCopy({ ...user.values, instructions: webInstructions(user.values) }, join(task.tempDir, 'config')),
    ...(shell !== undefined && confinedShellVariables(shell, COMMAND_MARKER, cli.env)),
    OPENCODE_MODELS_PATH: catalogue,
    OPENCODE_CONFIG_CONTENT: literalJson(config),
    [POLICY_VARIABLE]: JSON.stringify(runPolicy(task, taskConfig)),
  };
}

/** All that the guard plugin is told. */
function runPolicy(task: Task, { cli: { env }, served, userRules, ownDirectory }: TaskConfig): GuardPolicy {
  const toolOutput = join(realPathOrGiven(openCodeFolders(env).data), 'tool-output');
  return {
    ...guardPolicy(task, ownDirectory, toolOutput, userRules),
    instructions: task.skipsProjectInstructions ? undefined : { names: instructionNames(env), roots: task.roots },
    restoresLogins: served.restoresLogins,
    loginFile: loginFile(env),
  };
}

/** OpenCode expands `{file:…}` and `{env:…}` anywhere in config text, so such a brace is written as an escape. */
function literalJson(config: JsonObject): string {
  return JSON.stringify(config).replace(/\{(?=file:|env:)/g, '\\u007b');
}
