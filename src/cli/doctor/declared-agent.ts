import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Cli } from '../../agents/agent.js';
import { HubError, toErrorInfo } from '../../common/errors.js';
import { asObject, asString } from '../../common/json.js';
import { oneLine } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import { commandLineIn } from '../../runs/turn/command-line.js';
import { EventTotals } from '../../runs/turn/event-totals.js';
import { findFailure } from '../../runs/turn/find-failure.js';
import { followAgent } from '../../runs/turn/follow-agent.js';
import { planLaunch } from '../../runs/turn/prepare-launch.js';
import { fail, ok, warn, type Check } from './check.js';

const HANDSHAKE_SECONDS = 45;
const DETAIL_CHARS = 400;
const LAYERS = "Only the hub's sandbox. It leaves the network and the agent's own folders open to what the agent runs.";

/** Starts a declared agent in a read-only run's sandbox, and opens a session in an empty directory. No prompt is sent. */
export async function checkDeclaredAgent(hub: Hub, cli: Cli): Promise<Check[]> {
  const { name } = cli.agent;
  const found = ok(name, `Declared, at ${cli.executable.path}`);
  try {
    const runId = randomUUID();
    const checks = await withTempDirectory((directory) => checkHandshake(hub, cli, runId, directory), runId);
    return [found, ...checks, ok(`${name} layers`, LAYERS)];
  } catch (error) {
    cli.signal?.throwIfAborted();
    const { message, hint } = toErrorInfo(error);
    return [found, fail(`${name} run`, `Every run is refused: ${message}`, hint)];
  }
}

async function checkHandshake(hub: Hub, cli: Cli, runId: string, directory: string): Promise<Check[]> {
  const { name, login } = cli.agent;
  const [cwd, tempDir] = [join(directory, 'project'), join(directory, 'run')];
  for (const folder of [cwd, tempDir]) mkdirSync(folder);
  const { driver } = await cli.agent.load();
  const assignment = { runId, prompt: '', cwd, roots: [cwd], write: false, tempDir };
  const { launch, surroundings } = await planLaunch(hub, driver, cli, assignment);
  const commandLine = commandLineIn(surroundings, [cli.executable.command, ...cli.executable.args, ...launch.args]);
  const totals = new EventTotals(hub.redact, hub.settings.maxOutputBytes);

  const stopper = new AbortController();
  const stop = (): void =>
    stopper.abort(new HubError('timeout', `It opened no session within ${HANDSHAKE_SECONDS} s.`));
  const timer = setTimeout(stop, HANDSHAKE_SECONDS * 1000);
  const ending = await followAgent({
    ...{ ...assignment, driver, cli, launch, commandLine, totals },
    keepRawEvents: true,
    stallSeconds: 0,
    signal: AbortSignal.any([stopper.signal, ...(cli.signal ? [cli.signal] : [])]),
    onEvent({ type }) {
      if (type === 'session') stop();
    },
  }).finally(() => clearTimeout(timer));
  cli.signal?.throwIfAborted();

  const differences = (launch.warnings ?? []).map((text) => warn(`${name} run`, text, 'None, if you accept that.'));
  if (totals.sessionId !== undefined) {
    const detail = `${nameAndVersion(totals)} opens a session in a run's sandbox. Its login was not tried against the provider.`;
    return [ok(`${name} run`, detail), ...differences];
  }
  const failure = await findFailure({
    cli,
    driver,
    totals,
    ending,
    write: false,
    changedFiles: false,
    redact: hub.redact,
  });
  const said = oneLine(failure?.message ?? '', DETAIL_CHARS);
  const leftOut = (launch.leftOut ?? []).join(' ');
  if (failure?.kind === 'auth') return [warn(`${name} login`, said, `Run \`${login}\` and sign in. ${leftOut}`)];
  const fix = `Check that the command of [agents.${name}] starts it as an ACP agent. ${leftOut}`;
  return [fail(`${name} run`, `Does not work in a run's sandbox: ${said}`, fix)];
}

/** The name and the version that the agent gave in the handshake. */
function nameAndVersion({ rawEvents }: EventTotals): string {
  const info = rawEvents.map((event) => asObject(asObject(event).result).agentInfo).find(Boolean);
  const { title, name, version } = asObject(info);
  return oneLine(`${asString(title ?? name) ?? 'It'} ${asString(version) ?? ''}`, 60).trim();
}
