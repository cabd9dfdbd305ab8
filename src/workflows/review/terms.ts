// Apart from the schemas, so that listing the tools loads none of them.
export const SCOPES = ['uncommitted', 'staged', 'branch', 'commit', 'all', 'range', 'run'] as const;
/** Worst first. */
export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const;
/** Strongest first. */
export const STANDINGS = ['proven', 'confirmed', 'uncertain', 'unexamined', 'refuted'] as const;
export const PROGRESS_WORDS = { new: 'new', open: 'still open' } as const;
export const VERDICTS = ['approve', 'request_changes'] as const;
export const LEFT_OUT_REASONS = {
  secret: 'may hold secrets',
  filtered: 'under a git filter, may hold secrets',
  denied: "a reviewer's settings deny reading it",
  binary: 'binary',
  outputs: 'a notebook in which only outputs or metadata changed',
  not_utf8: 'not UTF-8, so the diff shows some characters wrongly',
  excluded: 'excluded, not to be reviewed',
  cut_short: 'cut short at the size budget',
  over_budget: 'over the size budget',
} as const;
export const CITATION_NOTE =
  "A checked citation shows that the quoted code is there, not that the claim about it is true. A standing is a model's opinion, unless it is proven.";
export const REVIEW_TIMEOUT_SECONDS = 900;
