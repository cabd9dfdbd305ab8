import { localDay } from '../../common/format.js';
import { sumUsage, type TokenUsage, type Usage } from '../../common/usage.js';
import { projectRootOf } from '../../git/locate.js';
import type { RunRecord } from '../types.js';
import type { LedgerEntry } from './ledger.js';

export interface UsageTotal extends TokenUsage {
  calls: number;
  /** Calls that reported no cost. `costUsd` covers only the others. */
  callsWithoutCost: number;
  /** Calls that reported no tokens, if there are any: a CLI that is stopped may never say what it used. */
  callsWithoutTokens?: number;
}

export interface UsageReport {
  total: UsageTotal;
  /** `agent` is a CLI's name, or the provider of an API. */
  byAgent: ({ agent: string } & UsageTotal)[];
  byModel: ({ agent: string; model: string } & UsageTotal)[];
  /** `project` is the top of a repository, or null for advice that was given without a directory. */
  byProject: ({ project: string | null } & UsageTotal)[];
  /** Local days, oldest first. */
  byDay: ({ day: string } & UsageTotal)[];
}

interface Spending {
  agent: string;
  model: string;
  project: string | null;
  day: string;
  usage?: Usage;
}

/** A record counts only for a run that the ledger lacks: one of version 1.0.0, or one that ran on a full disk. */
export function reportUsage(records: RunRecord[], ledger: LedgerEntry[], sinceDay = ''): UsageReport {
  const entered = new Set(ledger.flatMap(({ runId }) => runId ?? []));
  // A run without a session never got as far as its CLI.
  const runs = records.filter(
    ({ kind, runId, sessionId, usage }) => kind === 'run' && !entered.has(runId) && (sessionId ?? usage),
  );
  // The entries of earlier releases name no project, but their runs' records have the directory.
  const directories = new Set(records.flatMap(({ cwd }) => cwd ?? []));
  const roots = new Map([...directories].map((cwd) => [cwd, projectRootOf(cwd)]));
  const projects = new Map(records.map(({ runId, cwd = '' }) => [runId, roots.get(cwd)]));
  const all: Spending[] = [
    ...runs.map(({ runId, agent = 'unknown', model = 'default', startedAt, createdAt, usage }) => {
      return { agent, model, project: projects.get(runId) ?? null, day: localDay(startedAt ?? createdAt), usage };
    }),
    ...ledger.map(({ runId = '', provider, model, project = projects.get(runId) ?? null, at, usage }) => {
      return { agent: provider, model, project, day: localDay(at), usage };
    }),
  ].filter(({ day }) => day >= sinceDay);

  return {
    total: totalOf(all),
    byAgent: totalsBy(all, ({ agent }) => ({ agent })),
    byModel: totalsBy(all.flatMap(splitByModel), ({ agent, model }) => ({ agent, model })),
    byProject: totalsBy(all, ({ project }) => ({ project })),
    byDay: totalsBy(all, ({ day }) => ({ day })),
  };
}

function splitByModel(spending: Spending): Spending[] {
  const parts = Object.entries(spending.usage?.byModel ?? {});
  return parts.length > 0 ? parts.map(([model, usage]) => ({ ...spending, model, usage })) : [spending];
}

function totalsBy<Key extends object>(all: Spending[], keyOf: (spending: Spending) => Key): (Key & UsageTotal)[] {
  const groups = new Map<string, { key: Key; members: Spending[] }>();
  for (const spending of all) {
    const key = keyOf(spending);
    const group = groups.get(JSON.stringify(key)) ?? { key, members: [] };
    group.members.push(spending);
    groups.set(JSON.stringify(key), group);
  }
  return [...groups]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([, { key, members }]) => ({ ...key, ...totalOf(members) }));
}

function totalOf(all: Spending[]): UsageTotal {
  return {
    calls: all.length,
    ...sumUsage(all.flatMap(({ usage }) => usage ?? [])),
    callsWithoutCost: all.filter(({ usage }) => usage?.costUsd === undefined).length,
    callsWithoutTokens: all.filter(({ usage }) => !usage).length || undefined,
  };
}
