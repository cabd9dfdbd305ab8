#!/usr/bin/env node
import { toErrorInfo } from './common/errors.js';
import { printable } from './common/text.js';
import { loadEnvironment } from './config/env-file.js';

/** `--env-file` belongs to no one command, so it is taken out first. */
function takeEnvFile(args: string[]): string | undefined {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const index = args.slice(0, end).findIndex((arg) => /^--env-file(?:=|$)/.test(arg));
  if (index < 0) return undefined;
  const [option = ''] = args.splice(index, 1);
  return option.includes('=') ? option.slice(option.indexOf('=') + 1) : args.splice(index, 1)[0];
}

try {
  const args = process.argv.slice(2);
  const env = loadEnvironment(takeEnvFile(args));
  if (args.length === 0) await (await import('./serve.js')).serve(env);
  else process.exitCode = await (await import('./cli/main.js')).main(args, env);
} catch (thrown) {
  const { code, message, hint } = toErrorInfo(thrown);
  process.stderr.write(printable(`${code}: ${message}\n${hint}\n`));
  process.exitCode = 1;
}
