import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../config/setting.js';

/** Where Codex keeps its config and its sessions. */
export function codexHome(env: Env): string {
  return env.CODEX_HOME || join(homedir(), '.codex');
}
