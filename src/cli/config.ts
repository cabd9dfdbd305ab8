import { CONFIG_FILE, readSettings } from '../config/setting.js';
import { configProblems, mergeProblems } from '../hub/config-problems.js';
import { ALL_SETTINGS } from '../hub/known-settings.js';
import { redactDeep } from '../policy/redact.js';
import { defineCommand, JSON_OPTION, usageError } from './command.js';
import { shownDeclaration } from './config/hide-secrets.js';
import { programWarning, rootWarning } from './config/path-warnings.js';
import { formatConfig } from './config/print.js';
import { declarationRows, projectRows, settingRows } from './config/rows.js';
import { currentProject } from './current-project.js';
import { print, printJson } from './output.js';

export const command = defineCommand({
  usage: '',
  summary: "Print each setting with where its value came from, and the keys of the project's file.",
  options: { json: JSON_OPTION },
  run({ options, positionals, hub }) {
    if (positionals.length > 0) throw usageError('config takes no arguments.');
    const user = hub.env[CONFIG_FILE];
    const project = currentProject();
    const inFile = configProblems(hub.env);
    const inValues = ALL_SETTINGS.flatMap((setting) => readSettings({ setting }, hub.env).problems);
    const invalid = mergeProblems(
      inFile.filter(({ kind }) => kind === 'invalid'),
      inValues,
    );
    const problems = [...invalid.map(({ message }) => message), ...(project?.error ? [project.error] : [])];
    const result = redactDeep(hub.redact, {
      ok: problems.length === 0,
      userFile: { path: user?.path ?? null, found: user?.found ?? false },
      projectFile: { path: project?.path ?? null, found: project?.found ?? false },
      settings: settingRows(hub.env),
      agents: hub.agents.all.flatMap(({ declaration }) => (declaration ? shownDeclaration(declaration) : [])),
      project: projectRows(project),
      problems,
      warnings: [
        ...inFile.filter(({ kind }) => kind === 'ignored').map(({ message }) => message),
        ...(project?.file?.config.warnings ?? []),
        ...hub.settings.allowedRoots.flatMap(rootWarning),
        ...hub.agents.all.flatMap(programWarning),
      ],
    });

    if (options.json) printJson(result);
    else {
      print(formatConfig(result, [...result.settings, ...result.agents.flatMap(declarationRows), ...result.project]));
      // Every command starts by printing the hub's own problems.
      const printed = hub.problems.map(({ message }) => hub.redact(message));
      for (const message of [...result.problems, ...result.warnings]) if (!printed.includes(message)) hub.log(message);
    }
    return result.ok ? 0 : 1;
  },
});
