/** The hub's arguments and calls that a remedy can name, as an MCP host knows them. Each front end has its own words. */
const TOOL_TERMS = {
  session: 'session_id',
  timeout: 'timeout_seconds',
  background: 'background',
  worktree: 'isolation "worktree"',
  /** A clause of its own, since not every front end has this choice. */
  leaveWorktree: ', or pass isolation "none" to leave the worktree',
  agents: 'agents',
  scope: 'scope',
  ref: 'ref',
  undo: 'action "undo"',
  listRuns: 'Call agent_result without run_id',
  showDiff: 'agent_result with part "diff"',
};

export type Term = keyof typeof TOOL_TERMS;
export type Vocabulary = Record<Term, string>;

/** The next step after a failure: plain text, and the terms between it. */
export type Remedy = readonly (string | { term: Term })[];

/** A template whose values are terms, as in remedy`Raise ${'timeout'}.` */
export function remedy(texts: TemplateStringsArray, ...terms: Term[]): Remedy {
  return texts.flatMap((text, index) => {
    const term = terms[index];
    return term === undefined ? [text] : [text, { term }];
  });
}

export function wordRemedy(parts: Remedy, vocabulary: Vocabulary = TOOL_TERMS): string {
  return parts.map((part) => (typeof part === 'string' ? part : vocabulary[part.term])).join('');
}

export function isTerm(name: unknown): name is Term {
  return typeof name === 'string' && Object.hasOwn(TOOL_TERMS, name);
}

export function namesTerm(parts: Remedy): boolean {
  return parts.some((part) => typeof part !== 'string');
}
