// OpenCode reads its ChatGPT login before each request and refreshes it if it has expired, with no lock across
// processes. The hub's plugin adds that lock. It covers an expiry in mid-run, and shows a stop when it has to wait.
import { setTimeout as sleep } from 'node:timers/promises';
import { startStopwatch } from '../../common/awake-time.js';
import { DURATIONS } from '../../common/durations.js';
import { takeFileLock } from '../../policy/file-lock.js';
import { expiryOf, isDue, type StoredLogin, type StoredToken } from '../../process/stored-login.js';

export const CHATGPT_PROVIDER = 'openai';

/** The holder touches the lock twice a second. */
const ABANDONED_MS = 8000;
/** OpenCode looks at the token a moment after the plugin does. */
const LOOK_AHEAD_MS = 1000;
const POLL_MS = 20;

export function chatGptToken(file: string): StoredToken {
  return { file, expiryKeys: [CHATGPT_PROVIDER, 'expires'], marginMs: 0 };
}

/** It lies beside the login's `file`, where every sandbox may write. */
export function refreshLockOf(file: string): NonNullable<StoredLogin['lock']> {
  return { path: `${lockName(file)}.lock`, staleMs: ABANDONED_MS };
}

/** Gives the function to await before each request to ChatGPT. It resolves when the request may go, and never rejects. */
export function createRefreshGate(file: string): () => Promise<void> {
  const token = chatGptToken(file);
  let turn: { expiry: number | undefined; taken: Promise<void> } | undefined;
  return async () => {
    if (!isDue(token, LOOK_AHEAD_MS)) return;
    // Retries and subagents share their process's turn.
    const expiry = expiryOf(token);
    if (!turn || (expiry !== undefined && expiry !== turn.expiry)) turn = { expiry, taken: takeTurn(token) };
    await turn.taken;
  };
}

/** The lock is held until the new token is saved, or this process exits. */
async function takeTurn(token: StoredToken): Promise<void> {
  const waitedMs = startStopwatch();
  const mustWait = (): boolean => isDue(token, LOOK_AHEAD_MS) && waitedMs() < DURATIONS.refreshQueue;
  while (!isDue(token) && mustWait()) await sleep(POLL_MS);
  const unlock = await takeFileLock(lockName(token.file), ABANDONED_MS, () => {
    if (!mustWait()) throw new Error('The wait for a refresh is over.');
  }).catch(() => undefined);
  if (!unlock) return;

  const release = (): void => {
    clearInterval(poll);
    process.off('exit', release);
    unlock();
  };
  const poll = setInterval(() => isDue(token) || release(), POLL_MS).unref();
  process.on('exit', release);
}

function lockName(file: string): string {
  return `${file}.hub-refresh`;
}
