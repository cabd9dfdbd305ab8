const GENERATED_FILES = [
  /(?:^|\/)(?:dist|build|out|target|vendor|node_modules|coverage|generated|__generated__|__snapshots__|\.next)\//,
  /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$/,
  /\.(?:lock|lockfile|map|snap|svg|min\.js|min\.css|pb\.go|g\.dart)$|_pb2\.py$|[._]generated\.[^/]*$/,
];
const PROSE_OR_DATA = /\.(?:md|mdx|rst|txt|log|csv|tsv|jsonl|ndjson|po)$/;

export const GENERATED_TIER = 2;

/** Lower goes first into the budget: source, then prose and data, then generated files. */
export function budgetTier(file: string): number {
  const name = file.toLowerCase();
  if (GENERATED_FILES.some((pattern) => pattern.test(name))) return GENERATED_TIER;
  return PROSE_OR_DATA.test(name) ? 1 : 0;
}
