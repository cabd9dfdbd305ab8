import type { Cli, Launch } from '../../agents/agent.js';
import { openCli } from '../../agents/open-cli.js';
import { HubError } from '../../common/errors.js';
import { remedy } from '../../common/remedy.js';
import type { Usage } from '../../common/usage.js';
import { projectRootOf } from '../../git/locate.js';
import { installedAgents } from '../../hub/installed.js';
import type { AgentEvent } from '../../parsers/events.js';
import type { CommandLine } from '../../process/start-cli.js';
import { rememberSession } from '../../records/sessions.js';
import { recordSpend } from '../../records/spend/ledger.js';
import { isOtherModel } from '../same-model.js';
import { describeEvent } from './describe-event.js';
import { findFailure } from './find-failure.js';
import { followAgent, type Ending } from './follow-agent.js';
import { lacksProgram, withLeftOut } from './left-out.js';
import { prepareLaunch } from './prepare-launch.js';
import type { Run, Turn } from './state.js';
import { watchUsage } from './watch-usage.js';
import { openWorkspace } from './workspace.js';

/** Runs the CLI in a locked workspace. Resolves to the reason why it failed, if it did. */
export async function takeTurn(run: Run, turn: Turn): Promise<HubError | undefined> {
  const { hub, facts, totals } = run;
  const workspace = await openWorkspace(run, turn);
  try {
    const cli = openInstalledCli(run, turn);
    run.context.onAccepted?.(facts.runId);
    run.report('starting');
    await turn.driver.checkVersion(cli);
    await workspace.prepare();
    const { launch, commandLine } = await prepareLaunch(run, turn, cli, workspace);

    let ending: Ending;
    try {
      ending = await launchAndFollow(run, turn, cli, launch, commandLine);
    } finally {
      await workspace.collectChanges();
    }
    const failure = await findFailure({
      cli,
      driver: turn.driver,
      totals,
      ending,
      write: run.request.mode === 'workspace_write',
      changedFiles: workspace.hasChanged(),
      redact: hub.redact,
    });
    return failure && (!totals.hasWork || lacksProgram(failure)) ? withLeftOut(failure, launch) : failure;
  } finally {
    workspace.close();
  }
}

/** A member of a workflow may be there only by default, so its absence names who could take its place. */
function openInstalledCli({ hub, context, facts }: Run, { agent, signal }: Turn): Cli {
  const warn = (message: string): void => {
    if (!facts.warnings.includes(message)) facts.warnings.push(message);
  };
  try {
    return { ...openCli(agent, hub, signal), warn };
  } catch (error) {
    const others = context.parentId === undefined ? [] : installedAgents(hub);
    if (!(error instanceof HubError) || others.length === 0) throw error;
    const nameOthers = [` Installed: ${others.join(', ')}.`, ...remedy` Name those in ${'agents'}.`];
    throw new HubError(error.code, error.message, [...error.remedy, ...nameOthers]);
  }
}

async function launchAndFollow(
  run: Run,
  turn: Turn,
  cli: Cli,
  launch: Launch,
  commandLine: CommandLine,
): Promise<Ending> {
  const { hub, request, recorder, totals, facts } = run;
  const remember = (id: string, usageTotal?: Usage): void => {
    // Only a write turn that asks to work in place ends a session's isolation.
    const leavesWorktree = request.isolation === 'none' && request.mode === 'workspace_write';
    const earlierId = leavesWorktree ? undefined : turn.session?.worktreeId;
    const { cwd, worktreeId = earlierId, runId: lastRunId } = recorder.record;
    const session = { cwd, worktreeId, lastRunId, memo: launch.memo, usageTotal };
    rememberSession(hub.settings.stateDir, turn.agent.name, id, session);
  };
  const project = turn.cwd && projectRootOf(turn.cwd);
  const enterSpend = (usage = recorder.record.usage): void => {
    const { runId, startedAt: at, model = 'default', label, fallbackFrom } = recorder.record;
    const standIn = fallbackFrom && hub.redact(label ?? '');
    recordSpend(hub, { runId, at, provider: turn.agent.name, model, usage, project, standIn });
  };
  const noteModel = (name: string): void => {
    facts.model = recorder.record.model = hub.redact(name);
  };
  if (launch.model !== undefined) noteModel(launch.model);
  const startedAt = performance.now();
  const elapsedMs = (): number => Math.round(performance.now() - startedAt);
  const onEvent = (event: AgentEvent, kept?: AgentEvent): void => {
    if (kept) recorder.appendEvent({ ...kept, atMs: elapsedMs() });
    const activity = describeEvent(event);
    if (activity !== undefined) run.report(activity);
    if (event.type === 'model') noteModel(event.name);
    // At once, so that the spend of a run that is killed still counts.
    if (event.type === 'usage') {
      const usage = ownUsage(event.usage, launch.usageBefore);
      enterSpend(usage);
      recorder.update({ usage });
    }
    if (event.type !== 'session') return;
    enterSpend();
    // At once, so that a run whose hub is killed can still be continued.
    remember(event.id, turn.session?.usageTotal);
    recorder.update({ sessionId: event.id });
  };

  const keepRawEvents = request.outputMode === 'events';
  const stopWatching = watchUsage(hub, turn.driver, cli, totals, onEvent);
  const ending = await followAgent({
    driver: turn.driver,
    cli,
    tempDir: turn.tempDir,
    signal: turn.signal,
    commandLine,
    totals,
    keepRawEvents,
    onEvent,
    launch,
    write: request.mode === 'workspace_write',
    runId: facts.runId,
    stallSeconds: hub.settings.stallSeconds,
  }).finally(stopWatching);
  facts.exitCode = ending.exitCode;
  facts.signal = ending.signal;
  facts.durationMs = elapsedMs();
  if (turn.session) facts.sessionId = request.sessionId;
  if (turn.driver.mayIgnoreModel && request.model && totals.model && isOtherModel(request.model, totals.model))
    facts.warnings.push(`${turn.agent.title} was asked for the model ${request.model}, and used ${totals.model}.`);
  if (keepRawEvents) facts.events = totals.rawEvents;
  if (totals.usage && totals.sessionId) remember(totals.sessionId, totals.usage);
  facts.usage = ownUsage(totals.usage, launch.usageBefore);
  // Again, since a disk that was full a moment ago may have room by now.
  if (facts.usage) enterSpend();
  if (totals.usage && !facts.usage) facts.warnings.push("Usage is left out: the session's earlier total is not known.");
  return ending;
}

function ownUsage(reported: Usage | undefined, before: Launch['usageBefore']): Usage | undefined {
  if (!reported || !before) return reported;
  if (before === 'unknown') return undefined;
  return {
    inputTokens: Math.max(reported.inputTokens - before.inputTokens, 0),
    cachedInputTokens: Math.max(reported.cachedInputTokens - before.cachedInputTokens, 0),
    outputTokens: Math.max(reported.outputTokens - before.outputTokens, 0),
  };
}
