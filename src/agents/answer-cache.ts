import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writePrivateFile } from '../common/files.js';
import { asObject, asString } from '../common/json.js';
import { removePath } from '../process/cleanup.js';
import type { Cli } from './agent.js';

/** What a CLI's program answers to `args`, kept in the state folder until that file changes. */
export async function cachedAnswer(cli: Cli, args: string[], ask: () => Promise<string>): Promise<string> {
  const stats = statSync(programOf(cli), { throwIfNoEntry: false });
  const identity = JSON.stringify([stats?.ino, stats?.size, stats?.mtimeMs, stats?.ctimeMs]);
  const file = join(answerFolder(cli), `${hash(args.join('\0'))}.json`);
  const stored = asObject(readJson(file));
  const known = stored.version === 1 && stored.identity === identity ? asString(stored.output) : undefined;
  if (known !== undefined) return known;

  const output = await ask();
  try {
    writePrivateFile(file, JSON.stringify({ version: 1, identity, output }));
  } catch {
    // The next run asks again.
  }
  return output;
}

export function forgetAnswers(cli: Cli): void {
  removePath(answerFolder(cli));
}

function programOf({ executable }: Cli): string {
  return executable.args[0] ?? executable.command;
}

function answerFolder(cli: Cli): string {
  return join(cli.stateDir, 'probes', hash(programOf(cli)));
}

function hash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}
