#!/usr/bin/env node
import { toErrorInfo } from './common/errors.js';
import { printable } from './common/text.js';
import { loadEnvironment, takeEnvFile } from './config/env-file.js';
import { ownBuild } from './process/installed-build.js';

async function start(args: string[]): Promise<number> {
  ownBuild();
  const env = loadEnvironment(takeEnvFile(args));
  if (args.length > 0) return (await import('./cli/main.js')).main(args, env);
  await (await import('./serve.js')).serve(env);
  return 0;
}

function report(thrown: unknown): number {
  const { code, message, hint } = toErrorInfo(thrown);
  process.stderr.write(printable(`${code}: ${message}\n${hint}\n`));
  return 1;
}

// A top-level `await` would keep the build from merging the chunks that are loaded at the start. Without one, Node no
// longer fails a command that never finishes, so the exit code says failure until it has.
process.exitCode = 1;
void start(process.argv.slice(2))
  .catch(report)
  .then((exitCode) => (process.exitCode = exitCode));
