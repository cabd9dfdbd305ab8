import { BUILT_IN_AGENTS, programSetting } from '../agents/table.js';
import { SETTING_GROUPS } from '../config/all-settings.js';
import type { Setting, SettingGroup } from '../config/setting.js';
import { CONFIG_SETTING } from '../config/user-config.js';

/** Every setting, by its heading in the manual. */
export const SETTINGS_BY_HEADING = Object.entries<SettingGroup>(SETTING_GROUPS).map(([title, group]) => ({
  title,
  settings: [
    ...Object.values(group),
    ...(group === SETTING_GROUPS.Agents ? [CONFIG_SETTING, ...BUILT_IN_AGENTS.map(programSetting)] : []),
  ],
}));

export const ALL_SETTINGS: Setting<unknown>[] = SETTINGS_BY_HEADING.flatMap(({ settings }) => settings);

/** A setting's key in the user's config file, if that file may set it. */
export function configKey({ name }: Setting<unknown>): string | undefined {
  return name.startsWith('AGENT_') && name !== CONFIG_SETTING.name
    ? name.slice('AGENT_'.length).toLowerCase()
    : undefined;
}
