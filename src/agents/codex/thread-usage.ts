import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { asObject, parseJson } from '../../common/json.js';
import { sumUsage, type TokenUsage } from '../../common/usage.js';
import type { Env } from '../../config/setting.js';
import { codexUsage } from '../../parsers/codex.js';
import { readLines } from '../../process/lines.js';
import { codexHome } from './home.js';

const TAIL_BYTES = 16 * 1024 * 1024;

/** A thread's running total from Codex's own log of it, which also counts turns that were killed or made by hand. */
export async function storedThreadUsage(threadId: string, env: Env): Promise<TokenUsage | undefined> {
  const folder = join(codexHome(env), 'sessions');
  try {
    const name = (await readdir(folder, { recursive: true })).find((file) => file.endsWith(`${threadId}.jsonl`));
    if (name === undefined) return undefined;
    const start = Math.max((await stat(join(folder, name))).size - TAIL_BYTES, 0);
    let total = start === 0 ? sumUsage([]) : undefined;
    const onLine = (line: string): void => {
      if (!line.includes('total_token_usage')) return;
      total = codexUsage(asObject(asObject(asObject(parseJson(line)).payload).info).total_token_usage) ?? total;
    };
    await readLines(createReadStream(join(folder, name), { start }), { onLine });
    return total;
  } catch {
    return undefined;
  }
}
