// One line for each call to a model's API. A CLI's usage is in its run record and never here, so nothing counts twice.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../common/errors.js';
import { listDirectory, makePrivateDirectory, readText } from '../../common/files.js';
import { parseJson } from '../../common/json.js';
import { removeOldFiles } from '../../common/old-files.js';
import type { Hub } from '../../hub/hub.js';

const ModelCall = z.object({
  version: z.literal(1),
  at: z.iso.datetime(),
  provider: z.string(),
  model: z.string(),
  usage: z
    .object({
      inputTokens: z.number(),
      cachedInputTokens: z.number(),
      outputTokens: z.number(),
      costUsd: z.number().optional(),
    })
    .optional(),
});

export type ModelCall = z.infer<typeof ModelCall>;

/** Never throws: a full disk must not cost the answer that was just paid for. */
export function logModelCall(hub: Hub, call: Omit<ModelCall, 'version' | 'at'>): void {
  const folder = join(hub.settings.stateDir, 'usage');
  const at = new Date().toISOString();
  const line = JSON.stringify({ version: 1, at, ...call, model: hub.redact(call.model) });
  try {
    makePrivateDirectory(folder);
    // A single append keeps the lines of several hubs apart. The line break leads, so a torn line spoils no other.
    appendFileSync(join(folder, `${at.slice(0, 10)}.jsonl`), `\n${line}`, { mode: 0o600 });
    removeOldFiles(folder, hub.settings.keepDays);
  } catch (error) {
    hub.log(`A model call is missing from the usage log: ${messageOf(error)}`);
  }
}

export function readModelCalls(stateDir: string): ModelCall[] {
  const folder = join(stateDir, 'usage');
  return listDirectory(folder)
    .flatMap((name) => (readText(join(folder, name)) ?? '').split('\n'))
    .flatMap((line) => ModelCall.safeParse(parseJson(line)).data ?? []);
}
