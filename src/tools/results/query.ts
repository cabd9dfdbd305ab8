import { mapInBatches } from '../../common/batches.js';
import { toErrorInfo } from '../../common/errors.js';
import { asObject } from '../../common/json.js';
import type { CallContext, Hub } from '../../hub/hub.js';
import { redactDeep } from '../../policy/redact.js';
import { pruneSoon } from '../../runs/prune.js';
import { recentRuns, waitForRun } from '../../workflows/history/lookup.js';
import { overviewOf, stateOf } from '../../workflows/history/views.js';
import { fitResult } from './fit-result.js';
import { pageOf, type Part } from './parts.js';
import { sharePreviews } from './share-previews.js';
import { toResult } from './to-result.js';

const LISTED_RUNS = 20;
/** Room for the object around a list of results. */
const ENVELOPE_CHARS = 100;

export interface ResultQuery {
  runIds?: string | string[];
  waitSeconds: number;
  part: Part;
  offset?: number;
}

/** Answers `agent_result`: recent runs, one run, or several, within the size of one tool result. */
export async function queryResults(hub: Hub, query: ResultQuery, context: CallContext): Promise<object> {
  const { runIds = '' } = query;
  const { maxResultChars, activityChars } = hub.settings;
  pruneSoon(hub);
  if (runIds.length === 0) {
    const runs = await mapInBatches(await recentRuns(hub, LISTED_RUNS), (record) => overviewOf(hub, record));
    return fitResult({ ok: true, runs }, maxResultChars);
  }
  const fit = (result: object): object => fitResult(sharePreviews(result, activityChars), maxResultChars);
  if (typeof runIds === 'string') {
    const result = await queryOne(hub, runIds, query, maxResultChars, context);
    return isPaged(query) ? result : fit(result);
  }

  // Only pages get equal shares. Summaries are fitted together, so that a short one leaves room for a long one.
  const share = Math.floor((maxResultChars - ENVELOPE_CHARS) / runIds.length) - 1;
  const results = await Promise.all(runIds.map((runId) => queryOne(hub, runId, query, share, context)));
  const fitted = fit({ ok: true, results });
  if ('results' in fitted) return fitted;
  const brief = results.map(asObject).map(({ ok, runId, status }) => ({ ok, runId, status }));
  return { ok: true, results: brief, truncated: true, warnings: ['Too many to fit. Ask for each run by itself.'] };
}

function isPaged({ part, offset }: ResultQuery): boolean {
  return part !== 'summary' || offset !== undefined;
}

async function queryOne(
  hub: Hub,
  runId: string,
  query: ResultQuery,
  maxPageChars: number,
  context: CallContext,
): Promise<object> {
  try {
    let reported = '';
    const record = await waitForRun(hub, runId, {
      waitMs: query.waitSeconds * 1000,
      signal: context.signal,
      onPoll({ activity, status, label, kind }) {
        if (reported !== (activity ?? status)) context.onProgress?.((reported = activity ?? status), label ?? kind);
      },
    });
    if (!isPaged(query)) return toResult(await stateOf(hub, record));
    return await pageOf(hub, record, query.part, query.offset ?? 0, maxPageChars);
  } catch (error) {
    return redactDeep(hub.redact, { ok: false, runId, error: toErrorInfo(error) });
  }
}
