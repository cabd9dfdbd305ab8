import type { Toolset } from '../config/agent-settings.js';
import { agentTools } from './agent-tools.js';
import type { ToolGroup } from './tool.js';

export const TOOL_GROUPS: Partial<Record<Toolset, ToolGroup>> = {
  agents: agentTools,
};
