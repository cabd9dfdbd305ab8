import { head } from '../../common/text.js';
import type { TokenUsage } from '../../common/usage.js';
import { DEFAULT_EMBED_MODEL, PANEL_SETTINGS } from '../../config/panel-settings.js';
import type { Hub } from '../../hub/hub.js';
import type { AskContext } from '../../providers/ask.js';
import { loadApiProvider } from '../../providers/loaders.js';
import type { ApiTarget, Target } from '../../providers/types.js';
import { embeddingTarget, type PanelSetup } from '../setup.js';
import type { Opinion } from './opinion.js';

/** Stays below the 8,192 tokens that common embedding models take. */
const MAX_EMBEDDED_CHARS = 8000;

export interface Disagreement {
  /** Pairwise cosine distances. */
  max: number;
  mean: number;
  farthest: [string, string];
  flagged: boolean;
  usage?: TokenUsage;
}

/** How far apart the answers' embeddings are. Empty where no embedding model is available. */
export async function measureDisagreement(
  opinions: Opinion[],
  setup: PanelSetup,
  context: AskContext,
): Promise<{ disagreement?: Disagreement; embeddingFailure?: string }> {
  const { hub } = context;
  const { timeoutMs, disagreeThreshold } = setup.settings;
  const embedder = embedderFor(
    hub,
    setup,
    opinions.map(({ member }) => member),
  );
  if (!embedder || opinions.length < 2) return {};

  const { embedTexts, apiErrorInfo } = await loadApiProvider();
  try {
    const texts = opinions.map(({ text }) => head(text, MAX_EMBEDDED_CHARS));
    const timeLimit = { timeoutMs, timeoutName: PANEL_SETTINGS.timeoutMs.name };
    const { vectors, usage } = await embedTexts(hub, embedder, texts, timeLimit, context);
    const points = opinions.map(({ member }, index) => ({ label: member.label, vector: vectors[index] ?? [] }));
    const pairs = points.flatMap((a, index) =>
      points.slice(index + 1).map((b) => ({ a, b, distance: cosineDistance(a.vector, b.vector) })),
    );
    const { a, b, distance: max } = pairs.reduce((widest, pair) => (pair.distance > widest.distance ? pair : widest));
    const mean = pairs.reduce((sum, { distance }) => sum + distance, 0) / pairs.length;
    return { disagreement: { max, mean, farthest: [a.label, b.label], flagged: max > disagreeThreshold, usage } };
  } catch (error) {
    return { embeddingFailure: apiErrorInfo(hub, error).message };
  }
}

/** Unless a model is named, the answers of a panel that does not use OpenRouter are not sent there for a score. */
export function embedderFor(hub: Hub, { settings, embedder }: PanelSetup, members: Target[]): ApiTarget | undefined {
  if (!settings.embeddings) return undefined;
  const usesOpenRouter = members.some(({ provider }) => provider === 'openrouter');
  return embedder ?? (usesOpenRouter ? embeddingTarget(hub.env, DEFAULT_EMBED_MODEL) : undefined);
}

function cosineDistance(a: number[], b: number[]): number {
  const dot = (x: number[], y: number[]): number => x.reduce((sum, value, index) => sum + value * (y[index] ?? 0), 0);
  return Math.max(1 - dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)), 0);
}
