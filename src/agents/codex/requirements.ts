import { HubError } from '../../common/errors.js';
import { asArray, asObject, asString, isObject, type JsonObject } from '../../common/json.js';
import type { Task } from '../agent.js';
import type { CodexSettings } from './settings.js';
import type { Config, TomlValue } from './toml.js';

// Where an organisation's requirements rule a setting out, Codex takes another and runs on. So they are read first.

/** Features that start programs outside Codex's sandbox. */
const PROGRAM_FEATURES = ['plugins', 'computer_use', 'browser_use'];
const FALLBACK =
  /`(?:permission_profile|sandbox_mode|approval_policy|approvals_reviewer)` is disallowed by requirements/;

export function refusedByOrganisation(
  reason: string,
  hint = 'Use another agent, or ask whoever manages Codex.',
): HubError {
  return new HubError('sandbox_unavailable', `Your organisation's config for Codex ${reason}.`, hint);
}

/** Undefined if any profile may be used. */
export function allowedProfiles({ requirements, managed }: CodexSettings): string[] | undefined {
  const [imposed] = managed.flatMap((layer) => asString(layer.default_permissions) ?? []);
  if (imposed !== undefined) return [imposed];
  const listed = requirements.allowedPermissionProfiles;
  return isObject(listed) ? Object.keys(listed).filter((name) => listed[name] === true) : undefined;
}

export function assertModeAllowed({ write }: Task, { requirements }: CodexSettings): void {
  const mode = write ? 'workspace-write' : 'read-only';
  if (!allows(requirements.allowedSandboxModes, mode)) throw refusedByOrganisation(`does not allow the mode ${mode}`);
}

/** Nothing may approve a command's way out of the sandbox. `codex exec` rejects every request that it would put to a person. */
export function approvalConfig({ requirements, managed }: CodexSettings): Config {
  const policies = requirements.allowedApprovalPolicies;
  if (allows(policies, 'never')) return { approval_policy: 'never' };
  const policy = ['on-request', 'untrusted'].find((each) => allows(policies, each));
  const isImposed = managed.some(({ approvals_reviewer: reviewer = 'user' }) => reviewer !== 'user');
  if (policy === undefined || isImposed || !allows(requirements.allowedApprovalsReviewers, 'user')) {
    throw refusedByOrganisation(
      'has approvals that the hub cannot switch off, by which a command could leave the sandbox',
    );
  }
  return { approval_policy: policy, approvals_reviewer: 'user' };
}

/** An organisation's hooks may be what blocks a command, so the switch that would turn them off too is left out. */
export function withManagedHooks(featuresOff: Config, { requirements }: CodexSettings): Config {
  const keep = ([key]: [string, TomlValue]): boolean => !requirements.hooks || !key.endsWith('hooks');
  return Object.fromEntries(Object.entries(featuresOff).filter(keep));
}

/** Warns of what the hub cannot switch off, and refuses a read-only run in which nothing would hold it. */
export function checkImposedPrograms(task: Task, { requirements, managed, config }: CodexSettings): string[] {
  const switches = [requirements.featureRequirements, ...managed.map(({ features }) => features)].map(asObject);
  const isOn = (feature: string): boolean => switches.some((each) => each[feature] === true);
  const hasOwnHooks = Object.keys(asObject(asObject(config.hooks).state)).length > 0;
  const hasServer = ({ mcp_servers: servers }: JsonObject): boolean =>
    Object.values(asObject(servers)).some((server) => asObject(server).enabled === true);
  const imposed = [
    ...PROGRAM_FEATURES.filter(isOn),
    ...(hasOwnHooks && (isOn('hooks') || requirements.hooks) && !requirements.allowManagedHooksOnly
      ? ['your hooks']
      : []),
    ...(managed.some(({ notify }) => asArray(notify).length > 0) ? ['notify'] : []),
    ...(managed.some(hasServer) ? ['an MCP server'] : []),
  ];
  if (imposed.length === 0) return [];
  const reason = `switches on ${imposed.join(', ')}, which can run programs outside Codex's sandbox`;
  if (task.write || task.sandboxed) return [`Your organisation's config for Codex ${reason}.`];
  throw refusedByOrganisation(reason, "Turn the hub's sandbox on, or use another agent.");
}

/** Codex's own notice that it did not take the mode, for a requirement that the hub did not foresee. */
export function fallbackNotice(event: JsonObject): string | undefined {
  const { type, message } = asObject(event.item);
  return type === 'error' && typeof message === 'string' && FALLBACK.test(message) ? message : undefined;
}

function allows(list: unknown, value: string): boolean {
  return !Array.isArray(list) || list.includes(value);
}
