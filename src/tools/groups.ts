import type { Toolset } from '../config/agent-settings.js';
import { advisorTools } from './advisor.js';
import { agentTools } from './agent-tools.js';
import { delegateTools } from './delegate.js';
import { panelTools } from './panel.js';
import type { ToolGroup } from './tool.js';

export const TOOL_GROUPS: Record<Toolset, ToolGroup> = {
  agents: agentTools,
  advisor: advisorTools,
  panel: panelTools,
  delegate: delegateTools,
};
