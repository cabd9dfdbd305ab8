#!/usr/bin/env node
import { toErrorInfo } from './common/errors.js';
import { printable } from './common/text.js';
import { loadEnvironment, takeEnvFile } from './config/env-file.js';
import { ownBuild } from './process/installed-build.js';
import { serve } from './serve.js';

try {
  ownBuild();
  const args = process.argv.slice(2);
  const env = loadEnvironment(takeEnvFile(args));
  if (args.length === 0) await serve(env);
  else process.exitCode = await (await import('./cli/main.js')).main(args, env);
} catch (thrown) {
  const { code, message, hint } = toErrorInfo(thrown);
  process.stderr.write(printable(`${code}: ${message}\n${hint}\n`));
  process.exitCode = 1;
}
