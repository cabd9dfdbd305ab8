// The quotas that are known to be spent: one file for each, which all hubs share.
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { DURATIONS } from '../../common/durations.js';
import { messageOf, type Failure } from '../../common/errors.js';
import { listDirectory, readJson, writePrivateFile } from '../../common/files.js';
import { formatLocalTime } from '../../common/format.js';
import { oneLine } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';

const MESSAGE_CHARS = 300;

const StoredQuota = z.object({
  version: z.literal(1),
  /** `NAME` or `NAME:MODEL`. */
  member: z.string(),
  /** The model that was asked, where `member` leaves that to the CLI. */
  model: z.string().optional(),
  /** The provider's own words. */
  message: z.string(),
  since: z.iso.datetime(),
  /** When it resets, if the provider said so. */
  retryAt: z.iso.datetime().optional(),
  /** When the hub stops believing that it is spent. */
  rememberedUntil: z.iso.datetime(),
});
export type SpentQuota = Omit<z.infer<typeof StoredQuota>, 'version'>;

/** Whose quota a request uses. Many quotas are for one model, so each model has its own. */
export interface Payer {
  /** An agent, or the provider of an API. */
  provider: string;
  model?: string;
  /** What tells one account from another, such as a key or the folder of a login. Only a digest of it is stored. */
  account: (string | undefined)[];
}

export type FailureCause = Omit<Failure, 'remedy'>;

/** A rate limit that lasts longer than any retry waits is as good as a spent quota. */
export function isOutOfQuota({ code, kind, retryAt }: FailureCause): boolean {
  if (code === 'budget_exceeded') return false;
  return kind === 'quota' || (kind === 'rate' && Date.parse(retryAt ?? '') > Date.now() + DURATIONS.retryWait);
}

/** Remembers a spent quota, and forgets one once its payer answers again. It never throws. */
export function noteQuota(hub: Hub, payer: Payer, failure: FailureCause | undefined, usedModel?: string): void {
  try {
    if (!failure) return filesAbout(hub, payer, usedModel).forEach((file) => rmSync(file, { force: true }));
    if (!isOutOfQuota(failure)) return;
    const now = Date.now();
    const quota: z.infer<typeof StoredQuota> = {
      version: 1,
      member: hub.redact([payer.provider, payer.model ?? []].flat().join(':')),
      model: payer.model === undefined ? usedModel : undefined,
      message: oneLine(hub.redact(failure.message), MESSAGE_CHARS),
      since: new Date(now).toISOString(),
      retryAt: failure.retryAt,
      rememberedUntil: failure.retryAt ?? new Date(now + DURATIONS.unknownReset).toISOString(),
    };
    writePrivateFile(quotaFile(hub, payer), JSON.stringify(quota));
  } catch (error) {
    hub.log(`What is known of the quota of ${payer.provider} could not be saved: ${messageOf(error)}`);
  }
}

export function findSpentQuota(hub: Hub, payer: Payer): SpentQuota | undefined {
  return filesAbout(hub, payer).flatMap((file) => readQuota(file) ?? [])[0];
}

/** A CLI's default model has one quota, whether a call names that model or not. */
function filesAbout(hub: Hub, payer: Payer, model = payer.model): string[] {
  const [own, ofModel, ofDefault] = [payer.model, model, undefined].map((each) =>
    quotaFile(hub, { ...payer, model: each }),
  ) as [string, string, string];
  const isDefault = model !== undefined && readQuota(ofDefault)?.model === model;
  return [own, ofModel, ...(isDefault ? [ofDefault] : [])];
}

/** Of every account, the soonest to reset first. */
export function spentQuotas({ settings }: Hub): SpentQuota[] {
  const folder = quotasFolder(settings.stateDir);
  return listDirectory(folder)
    .flatMap((name) => readQuota(join(folder, name)) ?? [])
    .sort((a, b) => a.rememberedUntil.localeCompare(b.rememberedUntil));
}

export function pruneQuotas(stateDir: string): void {
  const folder = quotasFolder(stateDir);
  for (const file of listDirectory(folder).map((name) => join(folder, name))) {
    const stored = StoredQuota.safeParse(readJson(file)).data;
    if (stored && hasPassed(stored)) rmSync(file, { force: true });
  }
}

export function describeQuota({ member, since, retryAt }: SpentQuota): string {
  return retryAt === undefined
    ? `${member} ran out of quota at ${formatLocalTime(since)}, and named no time for the reset.`
    : `${member} is out of quota until ${formatLocalTime(retryAt)}.`;
}

function readQuota(file: string): SpentQuota | undefined {
  const stored = StoredQuota.safeParse(readJson(file)).data;
  if (!stored || hasPassed(stored)) return undefined;
  const { version, ...quota } = stored;
  return quota;
}

function hasPassed({ rememberedUntil }: SpentQuota): boolean {
  return Date.parse(rememberedUntil) <= Date.now();
}

function quotasFolder(stateDir: string): string {
  return join(stateDir, 'quotas');
}

function quotaFile({ settings }: Hub, { provider, model, account }: Payer): string {
  const digest = createHash('sha256').update(JSON.stringify([provider, model, account]));
  return join(quotasFolder(settings.stateDir), `${digest.digest('hex').slice(0, 16)}.json`);
}
