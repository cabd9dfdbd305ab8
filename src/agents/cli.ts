// Asks an installed CLI things that need no model, such as its version.
import { parse } from 'node:path';
import { HubError } from '../common/errors.js';
import { probe, type ProbeOptions, type ProbeResult } from '../process/probe.js';
import { tempVariables, withTempDirectory } from '../process/temp-directory.js';
import type { Cli } from './agent.js';
import { guardedProbe } from './login-guard.js';
import { cachedOutput, forgetOutputs } from './probe-cache.js';

interface AskCliOptions extends Partial<ProbeOptions> {
  /** A run lends its own, which saves making one. */
  tempDir?: string;
}

/** Runs a subcommand that calls no model. Unless told otherwise it starts away from any project. */
export async function askCli(
  cli: Cli,
  args: string[],
  { tempDir, ...options }: AskCliOptions = {},
): Promise<ProbeResult> {
  const { command, args: script } = cli.executable;
  const cwd = options.cwd ?? parse(process.execPath).root;
  const { driver } = await cli.agent.load();
  const ask = (temp: string): Promise<ProbeResult> => {
    const env = { ...cli.env, ...options.env, ...tempVariables(temp), PWD: cwd };
    const login = driver.describeLogin?.(args, { ...cli, env });
    if (!login) return probe(command, [...script, ...args], { signal: cli.signal, ...options, cwd, env });
    const asking = { signal: cli.signal, ...options, input: options.input?.toString() };
    return guardedProbe(cli, login, { command, args: [...script, ...args], cwd, env }, asking);
  };
  const result = await (tempDir === undefined ? withTempDirectory(ask) : ask(tempDir));
  if (result.exitCode === null) throw probeFailure(cli, args, result);
  return result;
}

/** The output of a subcommand that depends on the binary alone, kept until that file changes. */
export function askCliOnce(cli: Cli, args: string[]): Promise<string> {
  return cachedOutput(cli, args, async () => {
    const { homeVariable } = cli.agent;
    const result = await withTempDirectory((tempDir) =>
      askCli(cli, args, { tempDir, env: homeVariable === undefined ? {} : { [homeVariable]: tempDir } }),
    );
    if (result.exitCode !== 0) throw probeFailure(cli, args, result);
    return result.stdout.trim();
  });
}

/**
 * The line with the number, which a CLI may follow with advice. A declared agent is not asked, since it never starts
 * outside the hub's sandbox.
 */
export async function cliVersion(cli: Cli): Promise<string> {
  if (cli.agent.declared) return 'declared';
  const output = await askCliOnce(cli, ['--version']);
  return /^.*\d+\.\d+\.\d.*/m.exec(output)?.[0].replace(/\.$/, '') ?? output;
}

/** Whether the version is `major.minor` or later. One that shows no number is taken for a development build. */
export async function isAtLeast(cli: Cli, major: number, minor: number): Promise<boolean> {
  const found = /(\d+)\.(\d+)\.\d/.exec(await cliVersion(cli));
  return !found || Number(found[1]) > major || (Number(found[1]) === major && Number(found[2]) >= minor);
}

export async function tooOld(cli: Cli, reason: string, alternative = ''): Promise<HubError> {
  const message = `${cli.agent.title} (${await cliVersion(cli)}) is too old: ${reason}.`;
  // The upgrade that this asks for may change nothing that the cache can see.
  forgetOutputs(cli);
  return new HubError('sandbox_unavailable', message, `Upgrade with \`${cli.agent.install}\`${alternative}.`);
}

export function probeFailure(cli: Cli, args: string[], { exitCode, stderr }: ProbeResult): HubError {
  const cause = stderr.trim() || `exit code ${String(exitCode)}`;
  return new HubError('spawn_failed', `\`${[cli.executable.path, ...args].join(' ')}\` failed: ${cause}`);
}
