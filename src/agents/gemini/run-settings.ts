import { isAbsolute } from 'node:path';
import { asObject, type JsonObject } from '../../common/json.js';
import { relativePosix } from '../../common/paths.js';
import type { Task } from '../agent.js';
import { projectOf } from '../project.js';
import { textsAt, valueAt, type Settings } from './settings.js';

/** The keys of a project's settings that the hub obeys, or that mean nothing to a run. */
const OBEYED_KEYS = [
  '$schema',
  'tools.core',
  'tools.exclude',
  'tools.confirmationRequired',
  'context.fileName',
  'context.fileFiltering',
];
const SCRIPTED = { auth: { selectedType: 'gemini-api-key' }, model: { name: 'gemini-2.5-pro' } };

/** The only settings of the user's level that a run loads: their sign-in, model and limits, and nothing that grants. */
export function runSettings(task: Task, settings: Settings, tools: string[], otherFolders: string[]): JsonObject {
  const kept = (key: string): unknown => valueAt(settings.user, key);
  return {
    security: {
      auth: task.scriptedModelUrl ? SCRIPTED.auth : kept('security.auth'),
      // With this on, a folder that is not trusted ends the run. GEMINI_RESTRICTED_MODE keeps it untrusted all the same.
      folderTrust: { enabled: false },
      toolSandboxing: false,
    },
    model: task.scriptedModelUrl ? SCRIPTED.model : kept('model'),
    modelConfigs: kept('modelConfigs'),
    billing: kept('billing'),
    general: {
      maxAttempts: kept('general.maxAttempts'),
      retryFetchErrors: kept('general.retryFetchErrors'),
      enableAutoUpdate: false,
      checkpointing: { enabled: false },
      plan: { enabled: false },
      sessionRetention: { enabled: false },
    },
    tools: {
      // Gemini CLI registers no other tool, so this holds even if it loses the policy or a higher rule overrides that.
      core: tools,
      discoveryCommand: '',
      useRipgrep: kept('tools.useRipgrep'),
      truncateToolOutputThreshold: kept('tools.truncateToolOutputThreshold'),
      shell: { inactivityTimeout: kept('tools.shell.inactivityTimeout'), enableInteractiveShell: false },
    },
    // An organisation's `policyPaths` would otherwise take the place of this folder.
    policyPaths: ['$GEMINI_CLI_HOME/.gemini/policies'],
    context: {
      fileName: 'GEMINI.md',
      memoryBoundaryMarkers: [],
      includeDirectories: otherFolders,
      // The tree would show the model every other project in the roots.
      includeDirectoryTree: otherFolders.length === 0 && kept('context.includeDirectoryTree') !== false,
      fileFiltering: {
        ...asObject(kept('context.fileFiltering')),
        customIgnoreFilePaths: customIgnoreFiles(task, settings),
        // With this on, any `@word` in a prompt or a diff attaches a file with a similar name.
        enableRecursiveFileSearch: false,
      },
    },
    hooksConfig: { enabled: false },
    skills: { enabled: false },
    ide: { enabled: false },
    experimental: {
      enableAgents: false,
      autoMemory: false,
      gemma: kept('experimental.gemma'),
      dynamicModelConfiguration: kept('experimental.dynamicModelConfiguration'),
    },
    advanced: { ignoreLocalEnv: true, dnsResolutionOrder: kept('advanced.dnsResolutionOrder') },
    privacy: { usageStatisticsEnabled: false },
  };
}

/** The further ignore files in the run's directory. Gemini CLI joins each path to that, also an absolute one. */
export function customIgnoreFiles(task: Task, { all }: Settings): string[] {
  const { directory } = projectOf(task);
  const named = all.flatMap((source) => textsAt(source, 'context.fileFiltering.customIgnoreFilePaths'));
  return named.filter(
    (path) => !isAbsolute(path) && !relativePosix(directory, `${directory}/${path}`).startsWith('..'),
  );
}

/** Where the run differs from what the settings ask for. */
export function settingsWarnings({ defaults, user, project, system }: Settings): string[] {
  const isObeyed = (key: string, value: unknown): boolean =>
    OBEYED_KEYS.includes(key) ||
    (OBEYED_KEYS.some((each) => each.startsWith(`${key}.`)) &&
      Object.entries(asObject(value)).every(([name, inner]) => isObeyed(`${key}.${name}`, inner)));
  return [
    ...project
      .filter(({ values }) => !Object.entries(values).every(([key, value]) => isObeyed(key, value)))
      .map(({ file }) => `Only the restrictions in ${file} apply. The rest of it, such as hooks, is not loaded.`),
    ...[defaults, user, system]
      .filter((source) => valueAt(source, 'hooks.BeforeTool') !== undefined)
      .map(({ file }) => `The hub runs no hooks, so the BeforeTool hooks in ${file} did not check this run.`),
  ];
}
