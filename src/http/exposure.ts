import { BlockList, isIP } from 'node:net';
import type { HttpSettings } from '../config/http-settings.js';
import type { SettingProblem } from '../config/setting.js';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Why a listener with these settings would be open to callers that its owner did not choose. */
export function exposureProblem(settings: HttpSettings): SettingProblem | undefined {
  const { token, host, allowUnauthenticatedLoopback } = settings;
  if (token !== undefined) return undefined;
  const name = 'ADVISOR_HTTP_TOKEN';
  if (!isLoopback(host)) return { name, message: `Listening on ${host} needs ${name}.` };
  if (allowUnauthenticatedLoopback) return undefined;
  return { name, message: `HTTP needs ${name}, or ADVISOR_HTTP_ALLOW_UNAUTHENTICATED_LOOPBACK=true on loopback.` };
}

function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family === 0 ? host === 'localhost' : LOOPBACK.check(host, family === 4 ? 'ipv4' : 'ipv6');
}

/** An address as a URL or a Host header spells it. */
export function urlHost(address: string): string {
  return isIP(address) === 6 ? `[${address}]` : address;
}
