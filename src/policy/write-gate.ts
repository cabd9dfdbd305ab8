import { HubError } from '../common/errors.js';
import type { AgentSettings } from '../config/agent-settings.js';

export function assertWriteAllowed(settings: AgentSettings): void {
  if (!settings.allowWrite) throw new HubError('write_not_allowed', 'Writing is switched off for this hub.');
}
