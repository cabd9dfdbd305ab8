import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory, readJson, writePrivateFile } from '../common/files.js';
import { asObject, asString } from '../common/json.js';
import { DAY_MS } from '../common/old-files.js';
import { removePath } from '../process/cleanup.js';
import type { Cli } from './agent.js';
import { cliBinaries, traceOf } from './programs-behind.js';

const KEEP_DAYS = 30;

/** The outputs of a CLI whose upgrade could not be seen. They last for one run. */
const shortLived = new WeakMap<Cli, Map<string, string>>();

/** What a CLI's program prints for `args`, kept in the state folder until that file, or one behind it, changes. */
export async function cachedOutput(cli: Cli, args: string[], ask: () => Promise<string>): Promise<string> {
  const key = hash(args.join('\0'));
  const identity = identityOf(cli);
  if (identity === undefined) {
    const outputs = shortLived.get(cli) ?? new Map<string, string>();
    shortLived.set(cli, outputs);
    const output = outputs.get(key) ?? (await ask());
    outputs.set(key, output);
    return output;
  }

  const file = join(cacheFolder(cli), `${key}.json`);
  const stored = asObject(readJson(file));
  const known = stored.version === 1 && stored.identity === identity ? asString(stored.output) : undefined;
  if (known !== undefined) return known;

  const output = await ask();
  try {
    writePrivateFile(file, JSON.stringify({ version: 1, identity, output }));
    removeOldOutputs(cli);
  } catch {
    // The next run asks again.
  }
  return output;
}

export function forgetOutputs(cli: Cli): void {
  shortLived.delete(cli);
  removePath(cacheFolder(cli));
}

/** Undefined for a wrapper that does not plainly lead to one binary of the CLI: it may start another tomorrow. */
function identityOf(cli: Cli): string | undefined {
  const { programs, inputs, isWrapper } = traceOf(cli.executable, cli.env);
  if (isWrapper && cliBinaries(cli).size !== 1) return undefined;
  const files = [...programs.keys(), ...inputs].map((path) => statSync(path, { throwIfNoEntry: false }));
  return JSON.stringify(files.flatMap((stats) => [stats?.ino, stats?.size, stats?.mtimeMs, stats?.ctimeMs]));
}

/** Each upgrade to a new path leaves a folder behind, and earlier releases kept single files here. */
function removeOldOutputs({ stateDir }: Cli): void {
  for (const name of listDirectory(join(stateDir, 'probes'))) {
    const path = join(stateDir, 'probes', name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && (stats.isFile() || Date.now() - stats.mtimeMs > KEEP_DAYS * DAY_MS)) removePath(path);
  }
}

function cacheFolder({ stateDir, executable }: Cli): string {
  return join(stateDir, 'probes', hash(executable.args[0] ?? executable.command));
}

function hash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}
