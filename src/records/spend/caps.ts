// AGENT_DAILY_USD and AGENT_DAILY_TOKENS, which all hubs hold through the one ledger.
import { HubError } from '../../common/errors.js';
import { formatCost, totalTokens } from '../../common/format.js';
import { sumUsage } from '../../common/usage.js';
import { AGENT_SETTINGS } from '../../config/agent-settings.js';
import { readSetting } from '../../config/setting.js';
import { findStrayCap } from '../../config/stray-caps.js';
import type { Hub } from '../../hub/hub.js';
import { readLedger } from './ledger.js';

export interface DailyCap {
  setting: string;
  unit: 'usd' | 'tokens';
  cap: number;
  /** Today, by runs that have ended and runs in progress. */
  spent: number;
}

/** The caps that are set. */
export function dailyCaps({ settings: { stateDir, dailyUsd, dailyTokens } }: Hub): DailyCap[] {
  if (dailyUsd === undefined && dailyTokens === undefined) return [];
  const today = sumUsage(readLedger(stateDir, midnight(0)).flatMap(({ usage }) => usage ?? []));
  return [
    { setting: AGENT_SETTINGS.dailyUsd.name, unit: 'usd' as const, cap: dailyUsd, spent: today.costUsd ?? 0 },
    { setting: AGENT_SETTINGS.dailyTokens.name, unit: 'tokens' as const, cap: dailyTokens, spent: totalTokens(today) },
  ].flatMap(({ cap, ...rest }) => (cap === undefined ? [] : { ...rest, cap }));
}

export function isReached({ cap, spent }: DailyCap): boolean {
  return spent >= cap;
}

export function describeCap({ setting, unit, cap, spent }: DailyCap): string {
  const amounts =
    unit === 'usd'
      ? `${formatCost(spent)} of ${formatCost(cap)}`
      : `${spent.toLocaleString('en-US')} of ${cap.toLocaleString('en-US')} tokens`;
  return `Spent today: ${amounts} (${setting}).`;
}

/** Throws if no new turn may start. */
export function assertWithinCaps(hub: Hub): void {
  if (hub.refusal) throw hub.refusal;
  const problem = unreadableCap(hub);
  if (problem) throw new HubError('invalid_setting', `${problem} No turn starts until the cap can be read.`);
  const reached = dailyCaps(hub).find(isReached);
  if (!reached) return;
  throw new HubError('budget_exceeded', `The daily cap is reached. ${describeCap(reached)}`, undefined, {
    retryAt: midnight(1),
  });
}

function unreadableCap({ env }: Hub): string | undefined {
  const problem =
    readSetting(AGENT_SETTINGS.dailyUsd, env).problem ?? readSetting(AGENT_SETTINGS.dailyTokens, env).problem;
  return problem?.message ?? findStrayCap(env);
}

/** The start of the local day that is `days` after today. */
function midnight(days: number): string {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + days).toISOString();
}
