export interface TokenUsage {
  /** All input, the cached part included. */
  inputTokens: number;
  cachedInputTokens: number;
  /** All output, reasoning included. */
  outputTokens: number;
  /** Absent when unknown, never zero in its place. */
  costUsd?: number;
}

export interface Usage extends TokenUsage {
  byModel?: Record<string, TokenUsage>;
}

/** Adds up tokens, and the costs that are known. */
export function sumUsage(parts: readonly TokenUsage[]): TokenUsage {
  const total: TokenUsage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 };
  for (const part of parts) {
    total.inputTokens += part.inputTokens;
    total.cachedInputTokens += part.cachedInputTokens;
    total.outputTokens += part.outputTokens;
    if (part.costUsd !== undefined) total.costUsd = Number(((total.costUsd ?? 0) + part.costUsd).toFixed(10));
  }
  return total;
}

/** Like `sumUsage`, but undefined where nothing was reported, since that is not the same as zero. */
export function sumReported(parts: readonly TokenUsage[]): TokenUsage | undefined {
  return parts.length > 0 ? sumUsage(parts) : undefined;
}
