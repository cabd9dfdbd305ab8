import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { JsonObject } from '../../common/json.js';
import { entrySource } from '../../process/installed-build.js';
import type { Task } from '../agent.js';
import { confinedShell } from '../shell.js';
import { choseHostedProvider, HOSTED_PROVIDER } from './login.js';
import { permissionRules } from './permissions.js';
import { providerLimits } from './providers.js';
import type { TaskConfig } from './task-config.js';

export const GUARD_FILE = 'local-agent-hub-guard.mjs';
const SCRIPTED_PROVIDER = 'hub-scripted';
export const SCRIPTED_MODEL = `${SCRIPTED_PROVIDER}/model`;

interface RunChoices {
  model: string | undefined;
  launchDirectory: string;
  instructionsFile: string;
}

/** A name that no other layer of config defines, so that nothing is merged into the rules of the run's agent. */
export function agentName({ runId }: Task): string {
  return `hub-${runId}`;
}

/** The config that the hub lays over the user's. Writes the guard plugin that it names. */
export function runConfig(task: Task, taskConfig: TaskConfig, choices: RunChoices): JsonObject {
  const { cli, user, project, persona, userRules } = taskConfig;
  const limits = providerLimits([...user.sources, ...project], cli.env);
  const guard = join(task.tempDir, GUARD_FILE);
  writeFileSync(guard, entrySource('opencode-guard'));
  const hosted = choseHostedProvider(cli, user.values, choices.model) ? [] : [HOSTED_PROVIDER];
  return {
    snapshot: false,
    formatter: false,
    lsp: false,
    share: 'disabled',
    shell: confinedShell(task),
    plugin: [pathToFileURL(guard).href],
    instructions: [choices.instructionsFile],
    enabled_providers: limits.enabled_providers,
    disabled_providers: [...limits.disabled_providers, ...hosted],
    default_agent: agentName(task),
    agent: {
      [agentName(task)]: {
        mode: 'primary',
        prompt: persona.prompt,
        permission: permissionRules(task, choices.launchDirectory, userRules),
      },
    },
    ...(task.scriptedModelUrl && scriptedProvider(task.scriptedModelUrl)),
  };
}

function scriptedProvider(url: string): JsonObject {
  const provider = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${new URL(url).origin}/v1`, apiKey: 'scripted' },
    models: { model: { tool_call: true, limit: { context: 1_000_000, output: 32_000 } } },
  };
  return { enabled_providers: [SCRIPTED_PROVIDER], provider: { [SCRIPTED_PROVIDER]: provider } };
}
