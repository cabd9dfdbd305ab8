// The spent quotas and the daily caps.
import { findStrayCap } from '../../config/stray-caps.js';
import type { Hub } from '../../hub/hub.js';
import { installedAgents } from '../../hub/installed.js';
import { dailyCaps, describeCap, isReached, type DailyCap } from '../../records/spend/caps.js';
import { readLedger } from '../../records/spend/ledger.js';
import { describeQuota, spentQuotas } from '../../records/spend/quotas.js';
import { fail, ok, warn, type Check } from './check.js';

const list = new Intl.ListFormat('en-GB');

export function checkSpend(hub: Hub): Check[] {
  const quotaFix =
    hub.settings.fallback.length > 0
      ? 'AGENT_FALLBACK stands in until then. If it is back early, one call that has no stand-in clears this.'
      : 'Wait, or set AGENT_FALLBACK to the members who may stand in.';
  const strayCap = findStrayCap(hub.env);
  return [
    ...(strayCap ? [fail('daily cap', `${strayCap} No turn starts.`, 'Correct it, and restart the hub.')] : []),
    ...spentQuotas(hub).map((quota) => warn('quota', `${describeQuota(quota)} It said: ${quota.message}`, quotaFix)),
    ...dailyCaps(hub).flatMap((cap) => [
      isReached(cap)
        ? warn('daily cap', `${describeCap(cap)} No turn starts.`, `Wait until midnight, or raise ${cap.setting}.`)
        : ok('daily cap', describeCap(cap)),
      ...checkUncountedSpend(hub, cap),
    ]),
  ];
}

/** Some agents never report a cost, and the ledger shows which models of the others have reported none. */
function checkUncountedSpend(hub: Hub, { unit, setting }: DailyCap): Check[] {
  const ledger = readLedger(hub.settings.stateDir);
  if (unit === 'tokens') {
    const counted = new Set(ledger.filter(({ usage }) => usage).map(({ provider }) => provider));
    const silent = hub.agents.all
      .filter(({ name, declared }) => declared && !counted.has(name))
      .map(({ name }) => name);
    const detail = `${setting} may not see ${list.format(silent)}, since no run of it has reported tokens yet.`;
    return silent.length > 0 ? [warn('daily cap', detail, 'Run it once, or set a limit with its provider.')] : [];
  }
  const priced = new Set(ledger.filter(({ usage }) => usage?.costUsd !== undefined).map(modelKey));
  const pricedProviders = new Set([...priced].map((name) => name.split(':', 1)[0]));
  const never = installedAgents(hub).filter(
    (name) => !hub.agents.require(name).reportsCost && !pricedProviders.has(name),
  );
  const unpriced = ledger.filter(
    (entry) => entry.usage && !never.includes(entry.provider) && !priced.has(modelKey(entry)),
  );
  const unseen = [...never, ...new Set(unpriced.map(modelKey))];
  if (unseen.length === 0) return [];
  const detail = `${setting} cannot see what is spent by ${list.format(unseen)}, for which no cost is reported.`;
  return hub.settings.dailyTokens === undefined
    ? [warn('daily cap', detail, 'Set AGENT_DAILY_TOKENS too, which counts them.')]
    : [warn('daily cap', detail, 'Only AGENT_DAILY_TOKENS limits them, so check that it is low enough.')];
}

function modelKey({ provider, model }: { provider: string; model: string }): string {
  return `${provider}:${model}`;
}
