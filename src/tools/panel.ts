import * as z from 'zod';
import { MAX_PANEL_MEMBERS } from '../config/panel-settings.js';
import { boundedText, filledText, readableCwd } from './advice-arguments.js';
import { preloadForPanel } from './preload.js';
import { proseReply } from './replies.js';
import { defineTool, type ToolGroup } from './tool.js';

const secondOpinion = defineTool({
  name: 'second_opinion',
  description:
    'Put one question to several models, blind and in parallel. Returns their positions, answers, tokens and cost. They see only the prompt, so include the facts, and ask neutrally.',
  input: z.object({
    prompt: filledText(50_000),
    models: z
      .array(boundedText(200))
      .max(MAX_PANEL_MEMBERS)
      .optional()
      .describe(
        `Up to ${MAX_PANEL_MEMBERS} of AGENT, AGENT:MODEL, ollama:MODEL or an OpenRouter id. Omit for the default panel`,
      ),
    synthesize: z.boolean().optional().describe('Add a comparison, conflicts first'),
    system: boundedText(20_000).optional(),
    max_tokens: z.int().min(1).max(32_000).optional().describe('Per answer; at most 32000'),
    temperature: z.number().min(0).max(2).optional().describe('0 to 2'),
    cwd: readableCwd,
  }),
  readOnly: true,
  openWorld: true,
  run: (args, call) =>
    proseReply(call, async () => {
      await preloadForPanel();
      const { text, failed } = await (await import('../advice/panel/second-opinion.js')).secondOpinion(args, call);
      return { content: [{ type: 'text', text }], ...(failed && { isError: true }) };
    }),
});

const listPanelModels = defineTool({
  name: 'list_panel_models',
  description: 'List the default panel, and check that each member is available.',
  input: z.object({}),
  readOnly: true,
  openWorld: true,
  run: (_args, call) =>
    proseReply(call, async () => {
      const text = await (await import('../advice/panel/list-members.js')).listMembers(call);
      return { content: [{ type: 'text', text }] };
    }),
});

export const panelTools: ToolGroup = {
  instructions: 'second_opinion asks several models a contested question. Agreement is not proof: verify.',
  tools: () => [secondOpinion, listPanelModels],
};
