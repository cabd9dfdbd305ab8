// Apart from the schemas, so that listing the tools loads none of them.
export const SOLVE_TIMEOUT_SECONDS = 900;
export const DEFAULT_ROUNDS = 1;
export const MAX_ROUNDS = 3;
export const MAX_CHECKS = 20;
export const MAX_CHECK_CHARS = 4000;
