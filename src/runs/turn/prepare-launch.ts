import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Cli, Launch, Task } from '../../agents/agent.js';
import { findSandboxAround } from '../../agents/outer-sandbox.js';
import { isInside } from '../../common/paths.js';
import { AGENT_SETTINGS } from '../../config/agent-settings.js';
import { readSetting } from '../../config/setting.js';
import { gitDirectories } from '../../git/locate.js';
import { realStateDir } from '../../hub/hub.js';
import { chooseSandbox } from '../../process/sandbox/choose.js';
import type { CommandLine } from '../../process/start-cli.js';
import { buildCommandLine } from './command-line.js';
import type { Run, Turn } from './state.js';
import type { Workspace } from './workspace.js';

export async function prepareLaunch(
  { hub, request, facts }: Run,
  { driver, session, tempDir, cwd: callerCwd }: Turn,
  cli: Cli,
  { cwd, roots }: Workspace,
): Promise<{ launch: Launch; commandLine: CommandLine }> {
  const { settings } = hub;
  const sandbox = driver.hasOwnSandbox
    ? (await findSandboxAround(cli, settings.sandbox)).sandbox
    : await chooseSandbox(settings.sandbox, hub.env);
  const offLimits = [realStateDir(hub), ...gitDirectories(cwd)];
  const write = request.mode === 'workspace_write';
  const { prompt, model, effort, persona, sessionId, scriptedModelUrl } = request;
  const task: Task = {
    runId: facts.runId,
    prompt,
    cwd,
    origin: callerCwd === cwd ? undefined : callerCwd,
    write,
    protectedPaths: offLimits.filter((path) => isInside(cwd, path) && path !== join(cwd, '.git')),
    model,
    effort,
    persona,
    roots,
    tempDir,
    scriptedModelUrl,
    session:
      sessionId === undefined ? undefined : { id: sessionId, memo: session?.memo, usageTotal: session?.usageTotal },
    confineReads: settings.confineReads && !write,
    insistsOnConfinedReads: readSetting(AGENT_SETTINGS.confineReads, hub.env).source.kind !== 'default',
    extraReads: settings.extraReads,
    allowNetwork: settings.allowNetwork,
    passEnv: settings.passEnv,
    sandboxed: sandbox !== undefined,
    scratchDir: join(tempDir, 'tmp'),
  };
  mkdirSync(task.scratchDir);
  const launch = await driver.prepare(task, cli);
  const commandLine = await buildCommandLine({ task, cli, launch, sandbox, nested: driver.hasOwnSandbox });
  facts.warnings.push(...(launch.warnings ?? []));
  facts.sandbox = driver.hasOwnSandbox || sandbox ? 'os' : 'permissions';
  return { launch, commandLine };
}
