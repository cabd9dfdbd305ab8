import type { Declaration } from '../../config/declared-agents.js';
import type { ProjectKey } from '../../config/project-config.js';
import { readSetting, type Env, type Source } from '../../config/setting.js';
import { ALL_SETTINGS, configKey } from '../../hub/known-settings.js';
import type { CurrentProject } from '../current-project.js';
import { hideQuery } from './hide-secrets.js';

/** One value, and where it came from. */
export interface Row {
  name: string;
  /** The setting's key in the user's file. */
  key?: string;
  value: unknown;
  source: Source['kind'] | 'project_file';
  file?: string;
  line?: number;
  /** The value that was set is not valid, and `value` is used in its place. */
  invalid?: true;
}

export function settingRows(env: Env): Row[] {
  return ALL_SETTINGS.map((setting) => {
    const { value, source, problem } = readSetting(setting, env);
    const { kind, ...place } = source;
    const shown = value === undefined ? null : setting.secret ? '(hidden)' : hideQuery(value);
    return {
      name: setting.name,
      key: configKey(setting),
      value: shown,
      source: kind,
      ...place,
      invalid: problem && true,
    };
  });
}

export function declarationRows({ name, file, line, mistake, ...keys }: Declaration): Row[] {
  const place = { source: 'user_file', file, line } as const;
  if (mistake !== undefined) return [{ name: `agents.${name}`, value: null, ...place, invalid: true }];
  return Object.entries(keys).map(([key, value]) => ({ name: `agents.${name}.${key}`, value, ...place }));
}

export function projectRows(project: CurrentProject | undefined): Row[] {
  if (!project?.file) return [];
  const { config, lines } = project.file;
  const values: [ProjectKey, unknown][] = [
    ['setup', config.setup],
    ['check', config.check],
    ['tests', config.tests],
    ['include', config.include],
    ['review.exclude', config.review.exclude],
  ];
  return values.map(([name, value = null]) =>
    lines.has(name)
      ? { name, value, source: 'project_file', file: project.path, line: lines.get(name) }
      : { name, value, source: 'default' },
  );
}
