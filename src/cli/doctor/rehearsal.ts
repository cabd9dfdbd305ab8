import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Cli, Rehearsal, RunChecks, SignInCommand } from '../../agents/agent.js';
import { askCli } from '../../agents/cli.js';
import { WINDOWS_SANDBOX_ERROR, WINDOWS_SANDBOX_FIX } from '../../agents/codex/windows-sandbox.js';
import { hasCode, toErrorInfo } from '../../common/errors.js';
import { oneLine } from '../../common/text.js';
import { locateRepository } from '../../git/locate.js';
import type { Hub } from '../../hub/hub.js';
import { isInsideAny, resolveRoots } from '../../policy/allowlist.js';
import { probe, type ProbeResult } from '../../process/probe.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import { commandLineIn, type Surroundings } from '../../runs/turn/command-line.js';
import { LET_IN } from '../../runs/turn/left-out.js';
import { planLaunch } from '../../runs/turn/prepare-launch.js';
import { fail, ok, routine, warn, type Check } from './check.js';

const DETAIL_CHARS = 300;
/** A helper may wait for a hardware key or a password manager. */
const HELPER_TIMEOUT_MS = 120_000;

interface PreparedRun extends Rehearsal {
  hub: Hub;
  surroundings: Surroundings;
  checks: RunChecks;
}

/** Prepares a read-only run in an empty directory, and tries the CLI's login and tools in its sandbox and environment. */
export function checkAsRun(hub: Hub, cli: Cli): Promise<Check[]> {
  const { name } = cli.agent;
  return withTempDirectory(async (directory) => {
    try {
      const prepared = await prepareRun(hub, cli, directory);
      // One at a time: two first starts of a CLI would race to set up its state.
      const login = await checkLogin(prepared);
      const commands = await checkSignInCommands(prepared);
      const tools = await checkTools(prepared);
      const differences = (prepared.launch.warnings ?? []).map((warning) =>
        warn(`${name} run`, warning, 'None, if you accept that. Each result says so in its warnings.'),
      );
      return [login, ...commands, tools, ...differences];
    } catch (error) {
      cli.signal?.throwIfAborted();
      if (hasCode(error, 'not_logged_in')) return [noLogin(cli)];
      const { message, hint } = toErrorInfo(error);
      return [fail(`${name} run`, `Every run is refused: ${message}`, hint)];
    }
  });
}

async function prepareRun(hub: Hub, cli: Cli, directory: string): Promise<PreparedRun> {
  const [cwd, tempDir] = [join(directory, 'project'), join(directory, 'run')];
  for (const folder of [cwd, tempDir]) mkdirSync(folder);
  const { driver } = await cli.agent.load();
  const origin = currentProject(hub);
  const roots = [cwd, ...(origin === undefined ? [] : [origin])];
  const assignment = { runId: randomUUID(), prompt: '', cwd, origin, roots, write: false, tempDir };
  const { task, launch, surroundings } = await planLaunch(hub, driver, cli, assignment);

  const { command, args, env } = commandLineIn(surroundings, [cli.executable.command, ...cli.executable.args]);
  const inRun: Cli = { ...cli, env, executable: { ...cli.executable, command, args } };
  const askInRun = (words: string[]): Promise<ProbeResult> =>
    askCli(inRun, words, { cwd: launch.cwd, tempDir: task.scratchDir });
  return { hub, cli, task, launch, surroundings, askInRun, checks: (await driver.loadChecks()).checks };
}

/** The project in which `doctor` was started, if a run is allowed there. Its settings and files count as in a run. */
function currentProject({ settings }: Hub): string | undefined {
  const root = locateRepository(process.cwd())?.root;
  return root !== undefined && isInsideAny(resolveRoots(settings.allowedRoots), root) ? root : undefined;
}

async function checkLogin(prepared: PreparedRun): Promise<Check> {
  const { cli, launch, checks } = prepared;
  const name = `${cli.agent.name} login`;
  const leftOut = launch.leftOut ?? [];
  const { inRun, byHand } = await checks.findLogin(prepared);
  const found = 'Found from inside a run, and not tried against the provider.';
  if (inRun) return leftOut.length > 0 ? ok(name, [found, ...leftOut].join(' ')) : routine(name, found);
  if (byHand) return fail(name, ['Found by hand, but not from inside a run.', ...leftOut].join(' '), LET_IN);
  return noLogin(cli, leftOut);
}

function noLogin({ agent }: Cli, leftOut: string[] = []): Check {
  const fix = `Run \`${agent.login}\`, unless its config names a provider that needs no login.`;
  return warn(`${agent.name} login`, ['None found.', ...leftOut].join(' '), fix);
}

async function checkSignInCommands(prepared: PreparedRun): Promise<Check[]> {
  return Promise.all(
    (await prepared.checks.signInCommands(prepared)).map((each) => checkSignInCommand(prepared, each)),
  );
}

/** What such a command prints is a credential, so only its stderr is ever shown. */
async function checkSignInCommand(prepared: PreparedRun, { setting, command, env }: SignInCommand): Promise<Check> {
  const { hub, cli, launch, surroundings } = prepared;
  const name = `${cli.agent.name} ${setting}`;
  const shell = process.platform === 'win32' ? ['cmd', '/d', '/c'] : ['/bin/sh', '-c'];
  const words = typeof command === 'string' ? [...shell, command] : command;
  const tryIn = async (place: Surroundings): Promise<string | undefined> => {
    const line = commandLineIn(place, words);
    const result = await probe(line.command, line.args, {
      cwd: line.cwd,
      env: { ...line.env, ...env },
      signal: cli.signal,
      timeoutMs: HELPER_TIMEOUT_MS,
    });
    return result.exitCode === 0 && result.stdout.trim() ? undefined : describeEnd(result);
  };
  const inRun = await tryIn(surroundings);
  if (inRun === undefined) return ok(name, 'Gives a credential from inside a run.');
  const byHand = await tryIn({ prefix: [], cwd: launch.cwd, env: hub.env });
  if (byHand !== undefined)
    return fail(name, `Fails by hand too: ${byHand}`, `Correct ${setting} in the CLI's settings.`);
  return fail(
    name,
    [`Works by hand, but not from inside a run: ${inRun}`, ...(launch.leftOut ?? [])].join(' '),
    LET_IN,
  );
}

async function checkTools(prepared: PreparedRun): Promise<Check> {
  const { cli, task, checks } = prepared;
  const name = `${cli.agent.name} run`;
  const [file, text] = [join(task.cwd, 'note.txt'), randomUUID()];
  writeFileSync(file, `${text}\n`);
  const result = await (checks.printFile?.(prepared, file) ?? prepared.askInRun(['--version']));
  if (!checks.printFile && result.exitCode === 0) return routine(name, "Starts in a run's sandbox and environment.");
  if (result.stdout.includes(text))
    return routine(name, "Its own tools read a file in a run's sandbox and environment.");
  const fix = WINDOWS_SANDBOX_ERROR.test(result.stderr) ? WINDOWS_SANDBOX_FIX : LET_IN;
  return fail(name, `Does not work in a run's sandbox and environment: ${describeEnd(result)}`, fix);
}

function describeEnd({ exitCode, stderr }: ProbeResult): string {
  const said = oneLine(stripVTControlCharacters(stderr), DETAIL_CHARS);
  const cause = said || (exitCode === 0 ? 'it printed nothing' : `exit code ${String(exitCode)}`);
  return cause.replace(/\.?$/, '.');
}
