import { HubError } from '../../common/errors.js';
import type { AgentSettings } from '../../config/agent-settings.js';
import type { Env } from '../../config/setting.js';
import { findSystemProgram } from '../find-program.js';
import { probe } from '../probe.js';
import type { Sandbox } from './access.js';
import { bubblewrap } from './bubblewrap.js';
import { confinedMounts } from './confined-mounts.js';
import { seatbelt } from './seatbelt.js';
import { innerSandbox, type ShellSandbox } from './shell-wrapper.js';

export const SANDBOX_FIX =
  process.platform === 'linux'
    ? 'Install bubblewrap (apt install bubblewrap) and allow unprivileged user namespaces: on Ubuntu, load the AppArmor profile bwrap-userns-restrict from the package apparmor-profiles, or else lift the limit for all programs with `sysctl kernel.apparmor_restrict_unprivileged_userns=0`; in a container, relax its seccomp profile.'
    : 'On macOS, AGENT_SANDBOX=required opts in to sandbox-exec. On Windows, run the hub in WSL 2.';

export type SandboxChoice = { sandbox: Sandbox } | { sandbox?: undefined; reason: string };

/** Only a sandbox that worked is remembered, so one that is installed or repaired later is picked up. */
const working = new Set<string>();

/** The hub's sandbox under `mode`, tried out once, or why there is none. */
export async function findSandbox(mode: AgentSettings['sandbox'], env: Env): Promise<SandboxChoice> {
  if (mode === 'off') return { reason: 'AGENT_SANDBOX is off' };
  const choice = platformSandbox(mode, env);
  if (!choice.sandbox) return choice;
  if (working.has(choice.sandbox.program)) return choice;

  const access = { confineReads: true, readable: [], writable: [], protected: [], hidden: [] };
  const [program = '', ...args] = choice.sandbox.prefix(access, '/', '');
  const { exitCode, stderr } = await probe(program, [...args, '/bin/sh', '-c', ':'], { cwd: '/', env });
  if (exitCode !== 0) return { reason: `${choice.sandbox.name} does not start: ${stderr.trim()}` };
  working.add(choice.sandbox.program);
  return choice;
}

/** Whether the hub's sandbox is switched on and installed. It is not tried. */
export function isSandboxInstalled(mode: AgentSettings['sandbox'], env: Env): boolean {
  return mode !== 'off' && platformSandbox(mode, env).sandbox !== undefined;
}

export async function chooseSandbox(mode: AgentSettings['sandbox'], env: Env): Promise<Sandbox | undefined> {
  const choice = await findSandbox(mode, env);
  if (choice.sandbox || mode !== 'required') return choice.sandbox;
  throw new HubError('sandbox_unavailable', `AGENT_SANDBOX is required, but ${choice.reason}.`, SANDBOX_FIX);
}

/** The hub's sandbox for an agent that nothing else holds to a mode. */
export async function requireSandbox(mode: AgentSettings['sandbox'], env: Env, title: string): Promise<Sandbox> {
  const choice = await findSandbox(mode, env);
  if (choice.sandbox) return choice.sandbox;
  const message = `${title} is a declared agent, which runs only inside the hub's sandbox, but ${choice.reason.replace(/\.$/, '')}.`;
  const fix = mode === 'off' && process.platform === 'linux' ? 'Unset AGENT_SANDBOX.' : SANDBOX_FIX;
  throw new HubError('sandbox_unavailable', message, `${fix} Or use a built-in agent.`);
}

/** The hub's sandbox for a CLI that starts one of its own. `command` is a harmless call of it, tried inside both. */
export async function findOuterSandbox(
  mode: AgentSettings['sandbox'],
  env: Env,
  command: string[],
  signal?: AbortSignal,
): Promise<SandboxChoice> {
  const choice = await findSandbox(mode, env);
  if (!choice.sandbox) return choice;
  const { name, innerPrefix } = choice.sandbox;
  if (!innerPrefix) return { reason: `no other sandbox can start inside ${name}` };
  const key = [...innerPrefix, ...command].join('\0');
  if (working.has(key)) return choice;

  const access = { confineReads: false, nested: true, readable: [], writable: [], protected: [], hidden: [] };
  const [program = '', ...args] = [...choice.sandbox.prefix(access, '/', ''), ...innerPrefix, ...command];
  const { exitCode, stderr } = await probe(program, args, { cwd: '/', env, signal });
  if (exitCode !== 0) return { reason: `it does not start in a second sandbox inside ${name}: ${stderr.trim()}` };
  working.add(key);
  return choice;
}

/** A second sandbox for the shell of a CLI that runs inside `outer`, tried out once, or why there is none. */
export async function findShellSandbox(
  outer: Sandbox,
  env: Env,
  signal?: AbortSignal,
): Promise<ShellSandbox | { reason: string }> {
  if (!outer.innerPrefix) return { reason: `no other sandbox can start inside ${outer.name}` };
  const [bash, readlink] = ['bash', 'readlink'].map((name) => findSystemProgram(name, env));
  if (!bash || !readlink) return { reason: `${bash ? 'readlink' : 'bash'} is not installed` };
  const access = { confineReads: false, nestsShell: true, readable: [bash], writable: [], protected: [], hidden: [] };
  const trials = [true, false].map((ownProc) => {
    const sandbox = { bubblewrap: outer.program, bash, readlink, ownProc };
    const inner = innerSandbox(sandbox, confinedMounts({ ...access, replaced: [] }, { proc: false, sockets: [] }));
    return { sandbox, words: [...outer.prefix(access, '/', ''), ...inner, '--', bash, '--version'] };
  });
  const known = trials.find(({ words }) => working.has(words.join('\0')));
  if (known) return known.sandbox;

  let complaint = '';
  for (const { sandbox, words } of trials) {
    const { exitCode, stderr } = await probe(outer.program, words.slice(1), { cwd: '/', env, signal });
    complaint = stderr.trim();
    if (exitCode !== 0) continue;
    working.add(words.join('\0'));
    return sandbox;
  }
  return { reason: `a second sandbox for it does not start inside ${outer.name}: ${complaint}` };
}

function platformSandbox(mode: AgentSettings['sandbox'], env: Env): SandboxChoice {
  if (process.platform === 'darwin') {
    return mode === 'required' ? { sandbox: seatbelt } : { reason: 'sandbox-exec is opt-in' };
  }
  if (process.platform !== 'linux') return { reason: `the hub has no sandbox for ${process.platform}` };
  const program = findSystemProgram('bwrap', env);
  return program ? { sandbox: bubblewrap(program) } : { reason: 'bubblewrap is not installed' };
}
