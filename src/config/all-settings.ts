import { ADVISOR_SETTINGS } from './advisor-settings.js';
import { AGENT_SETTINGS } from './agent-settings.js';
import { DELEGATE_SETTINGS } from './delegate-settings.js';
import { HTTP_SETTINGS } from './http-settings.js';
import { PANEL_SETTINGS } from './panel-settings.js';
import { PROVIDER_SETTINGS } from './provider-settings.js';
import type { SettingGroup } from './setting.js';

/** Every group, by its heading in the manual. */
export const SETTING_GROUPS = {
  Agents: AGENT_SETTINGS,
  Advisor: ADVISOR_SETTINGS,
  Panel: PANEL_SETTINGS,
  Delegate: DELEGATE_SETTINGS,
  Providers: PROVIDER_SETTINGS,
  HTTP: HTTP_SETTINGS,
} satisfies Record<string, SettingGroup>;
