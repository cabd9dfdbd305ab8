// A CLI that gets a new home folder for each run keeps its sessions' histories in the state folder. Each session has a
// folder of its own, so no run sees another's.
import { statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory, makePrivateDirectory } from '../common/files.js';
import { removePath } from '../process/cleanup.js';
import type { Cli } from './agent.js';

type AgentState = Pick<Cli, 'stateDir' | 'agent'>;

function historiesFolder({ stateDir, agent }: AgentState): string {
  return join(stateDir, agent.name, 'sessions');
}

export function historyFolder(state: AgentState, sessionId: string): string {
  return join(historiesFolder(state), sessionId);
}

/** Makes the session's folder, or marks it as used. */
export function openHistoryFolder(state: AgentState, sessionId: string): string {
  const folder = historyFolder(state, sessionId);
  makePrivateDirectory(folder);
  utimesSync(folder, new Date(), new Date());
  return folder;
}

/** Removes the histories that were last used before `cutoff`, except those of sessions that the hub still knows. */
export function pruneHistories(state: AgentState, cutoff: number, isKnown: (sessionId: string) => boolean): void {
  for (const id of listDirectory(historiesFolder(state))) {
    const folder = historyFolder(state, id);
    if ((statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? cutoff) < cutoff && !isKnown(id)) removePath(folder);
  }
}
