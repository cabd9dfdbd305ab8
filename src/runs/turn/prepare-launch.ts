import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Cli, Driver, Launch, Task } from '../../agents/agent.js';
import { findSandboxAround } from '../../agents/outer-sandbox.js';
import { untracedWrapper } from '../../agents/programs-behind.js';
import { projectOf } from '../../agents/project.js';
import { isInside } from '../../common/paths.js';
import { AGENT_SETTINGS } from '../../config/agent-settings.js';
import { readSetting } from '../../config/setting.js';
import { gitDirectories } from '../../git/locate.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { chooseSandbox, requireSandbox } from '../../process/sandbox/choose.js';
import type { CommandLine } from '../../process/start-cli.js';
import type { PrivateCopy } from '../../workspaces/copies/copy.js';
import { variablesInCopy } from '../../workspaces/copies/variables.js';
import { copyOf, readWorktree } from '../../workspaces/worktrees/store.js';
import { buildSurroundings, commandLineIn, type Surroundings } from './command-line.js';
import { writeConfinedShell } from './confined-shell.js';
import { planShell } from './plan-shell.js';
import type { Run, Turn } from './state.js';
import type { Workspace } from './workspace.js';

/** The part of a task that the call decides. The settings decide the rest. */
type Assignment = Pick<Task, 'runId' | 'prompt' | 'cwd' | 'roots' | 'write' | 'tempDir'> &
  Pick<Task, 'origin' | 'model' | 'effort' | 'persona' | 'session' | 'scriptedModelUrl' | 'skipsProjectInstructions'>;

export async function prepareLaunch(
  { hub, request, facts, recorder, skipsProjectInstructions }: Run,
  { driver, session, tempDir, cwd: callerCwd }: Turn,
  cli: Cli,
  { cwd, roots }: Workspace,
): Promise<{ launch: Launch; commandLine: CommandLine }> {
  const { prompt, model, effort, persona, sessionId, scriptedModelUrl } = request;
  const write = request.mode === 'workspace_write';
  const { worktreeId } = recorder.record;
  const worktree = write && worktreeId !== undefined ? readWorktree(hub.settings.stateDir, worktreeId) : undefined;
  const assignment: Assignment = {
    runId: facts.runId,
    prompt,
    cwd,
    origin: callerCwd === cwd ? undefined : callerCwd,
    write,
    model,
    effort,
    persona,
    roots,
    tempDir,
    scriptedModelUrl,
    skipsProjectInstructions,
    session:
      sessionId === undefined ? undefined : { id: sessionId, memo: session?.memo, usageTotal: session?.usageTotal },
  };
  const copy = worktree && copyOf(hub.settings.stateDir, worktree);
  const { task, launch, surroundings } = await planLaunch(hub, driver, cli, assignment, copy);
  facts.warnings.push(...(launch.warnings ?? []));
  facts.sandbox = driver.hasOwnSandbox || task.sandboxed ? 'os' : 'permissions';
  const { command, args } = cli.executable;
  return { launch, commandLine: commandLineIn(surroundings, [command, ...args, ...launch.args]) };
}

/** Works out how a CLI is started, and starts nothing. `doctor` shares this, and so sees what a run sees. */
export async function planLaunch(
  hub: Hub,
  driver: Driver,
  cli: Cli,
  assignment: Assignment,
  copy?: PrivateCopy,
): Promise<{ task: Task; launch: Launch; surroundings: Surroundings }> {
  const { settings } = hub;
  const { cwd, write, tempDir } = assignment;
  const sandbox = driver.hasOwnSandbox
    ? (await findSandboxAround(cli, settings.sandbox)).sandbox
    : await (driver.needsSandbox
        ? requireSandbox(settings.sandbox, hub.env, cli.agent.title)
        : chooseSandbox(settings.sandbox, hub.env));
  const { shell, inner } = write && !driver.hasOwnSandbox ? await planShell(hub, cli, tempDir) : {};
  const stateDir = realStateDir(hub);
  const offLimits = [stateDir, ...gitDirectories(cwd)];
  const task: Task = {
    ...assignment,
    protectedPaths: offLimits.filter((path) => isInside(cwd, path) && path !== join(cwd, '.git')),
    confineReads: settings.confineReads && !write,
    insistsOnConfinedReads: readSetting(AGENT_SETTINGS.confineReads, hub.env).source.kind !== 'default',
    insistsOnSandbox: settings.sandbox === 'required',
    extraReads: settings.extraReads,
    allowNetwork: settings.allowNetwork,
    passEnv: settings.passEnv,
    sandboxed: sandbox !== undefined,
    shell,
    copyVariables: copy && variablesInCopy(hub, copy, cli.env),
    scratchDir: join(tempDir, 'tmp'),
  };
  // Other runs' copies and records lie there, and the candidates of a solve must not see each other.
  if (write && task.origin !== undefined) task.concealed = { folder: stateDir, except: projectOf(task).workRoot };
  mkdirSync(task.scratchDir);
  const launch = await driver.prepare(task, cli);
  if (task.confineReads) launch.leftOut = [...untracedWrapper(cli), ...(launch.leftOut ?? [])];
  const forShell =
    inner && shell?.kind === 'confined' && launch.shellAccess
      ? await writeConfinedShell(hub, shell.program, { task, cli, launch, inner, copy })
      : undefined;
  const surroundings = await buildSurroundings({ task, cli, launch, sandbox, nested: driver.hasOwnSandbox, forShell });
  return { task, launch, surroundings };
}
