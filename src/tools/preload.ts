// An upgrade removes the chunks that a running hub has not loaded yet. So a call that pays for an answer loads all the
// code that it may need before it begins, and does not begin once the hub on disk is another.
import { BUILT_IN_AGENTS } from '../agents/table.js';
import { assertBuildInPlace } from '../process/installed-build.js';
import { loadAnthropic, loadOllama, loadOpenAi } from '../providers/load-api.js';
import { loadAgentProvider, loadApiProvider } from '../providers/loaders.js';

// Node looks for a loaded module on disk again when another chunk imports it, so these imports exist only here.
export const loadQuery = (): Promise<typeof import('./results/query.js')> => import('./results/query.js');
export const loadCancel = (): Promise<typeof import('../workflows/history/cancel.js')> =>
  import('../workflows/history/cancel.js');

/** Includes what it takes to collect or cancel a run afterwards. */
export async function preloadForRuns(): Promise<void> {
  assertBuildInPlace();
  await Promise.all([...BUILT_IN_AGENTS.map((agent) => agent.load()), loadQuery(), loadCancel()]);
}

export async function preloadForAdvice(): Promise<void> {
  await preloadForRuns();
  await Promise.all([loadAgentProvider(), loadApiProvider()]);
}

/** A panel turns to other providers, for its synthesis and embeddings, after its members have answered. */
export async function preloadForPanel(): Promise<void> {
  await preloadForAdvice();
  await Promise.all([loadAnthropic(), loadOllama(), loadOpenAi()]);
}
