// Each group's settings, read into the models that they name. Light: no SDK, process or request.
import { HubError, messageOf } from '../common/errors.js';
import { ADVISOR_SETTINGS, type AdvisorSettings } from '../config/advisor-settings.js';
import { DELEGATE_SETTINGS, type DelegateSettings } from '../config/delegate-settings.js';
import {
  DEFAULT_OPENROUTER_PANEL,
  MAX_PANEL_MEMBERS,
  PANEL_SETTINGS,
  type PanelSettings,
} from '../config/panel-settings.js';
import { PROVIDER_SETTINGS } from '../config/provider-settings.js';
import { readSettings, type Env, type SettingProblem } from '../config/setting.js';
import { chosenTarget, memberTarget, providerSetting } from '../providers/targets.js';
import type { ApiTarget, Target } from '../providers/types.js';

/** The settings that give the panel members other than the installed agents. */
export const PANEL_CHOICE = `${PANEL_SETTINGS.members.name} or ${PROVIDER_SETTINGS.openRouterKey.name}`;

interface Setup<Settings> {
  settings: Settings;
  problems: SettingProblem[];
}

export interface SingleSetup<Settings> extends Setup<Settings> {
  /** Absent if the settings name no model: the first installed agent answers then. */
  target?: Target;
}

export interface PanelSetup extends Setup<PanelSettings> {
  /** Absent if the settings name none: the panel is then the installed agents. */
  members?: Target[];
  synthesizer?: Target;
  embedder?: ApiTarget;
}

/** What is wrong with each group's settings. */
export function adviceProblems(env: Env): Record<'advisor' | 'panel' | 'delegate', SettingProblem[]> {
  return {
    advisor: advisorSetup(env).problems,
    panel: panelSetup(env).problems,
    delegate: delegateSetup(env).problems,
  };
}

/** A group refuses to work on a bad setting: a default in its place could send text to the wrong model. */
export function requireValid<Checked extends Setup<unknown>>(setup: Checked): Checked {
  if (setup.problems.length === 0) return setup;
  throw new HubError('invalid_setting', setup.problems.map(({ message }) => message).join(' '));
}

export function advisorSetup(env: Env): SingleSetup<AdvisorSettings> {
  const { values: settings, problems } = readSettings(ADVISOR_SETTINGS, env);
  const target = check(problems, ADVISOR_SETTINGS.provider.name, () =>
    chosenTarget(env, 'ADVISOR', settings, 'openai-compatible'),
  );
  if (target?.kind === 'api' && target.provider === 'openai-compatible')
    target.usualTokenParam = 'max_completion_tokens';
  return { settings, problems, target };
}

export function delegateSetup(env: Env): SingleSetup<DelegateSettings> {
  const { values: settings, problems } = readSettings(DELEGATE_SETTINGS, env);
  const target = check(problems, DELEGATE_SETTINGS.provider.name, () =>
    chosenTarget(env, 'DELEGATE', settings, 'ollama'),
  );
  const { name } = DELEGATE_SETTINGS.baseUrl;
  // This provider usually stands for a local server, so a forgotten URL must not mean OpenAI.
  if (target?.provider === 'openai-compatible' && !settings.baseUrl && !problems.some((known) => known.name === name)) {
    problems.push({ name, message: `${name} is required for the provider openai_compat.` });
  }
  return { settings, problems, target };
}

export function panelSetup(env: Env): PanelSetup {
  const { values: settings, problems } = readSettings(PANEL_SETTINGS, env);
  const { synthesizer, embedModel } = settings;
  return {
    settings,
    problems,
    members: check(problems, PANEL_SETTINGS.members.name, () => {
      if (settings.members.length > 0) return panelTargets(env, settings.members);
      return providerSetting(env, 'openRouterKey') ? panelTargets(env, DEFAULT_OPENROUTER_PANEL) : undefined;
    }),
    synthesizer: synthesizer
      ? check(problems, PANEL_SETTINGS.synthesizer.name, () => memberTarget(env, synthesizer))
      : undefined,
    embedder: embedModel
      ? check(problems, PANEL_SETTINGS.embedModel.name, () => embeddingTarget(env, embedModel))
      : undefined,
  };
}

/** The members in order, without repeats. */
export function panelTargets(env: Env, names: string[]): Target[] {
  const all = names.map((name) => memberTarget(env, name));
  const members = [...new Map(all.map((target) => [target.label.toLowerCase(), target])).values()];
  if (members.length <= MAX_PANEL_MEMBERS) return members;
  throw new HubError('invalid_argument', `A panel has at most ${MAX_PANEL_MEMBERS} members, not ${members.length}.`);
}

export function embeddingTarget(env: Env, name: string): ApiTarget {
  const target = memberTarget(env, name);
  if (target.kind === 'api') return target;
  throw new HubError('invalid_argument', `"${name}" is an agent, which has no embeddings.`);
}

function check<Value>(problems: SettingProblem[], name: string, read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    const namesSetting = error instanceof HubError && error.code === 'invalid_setting';
    const message = namesSetting ? error.message : `${name} is not valid: ${messageOf(error)}`;
    if (!problems.some((known) => known.message === message)) problems.push({ name, message });
    return undefined;
  }
}
