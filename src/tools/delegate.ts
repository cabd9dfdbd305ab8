import * as z from 'zod';
import { DELEGATE_SETTINGS } from '../config/delegate-settings.js';
import { readSettings } from '../config/setting.js';
import { boundedText, filledText, readableCwd } from './advice-arguments.js';
import { preloadForAdvice } from './preload.js';
import { proseReply } from './replies.js';
import { defineTool, type ToolGroup } from './tool.js';

const input = z.object({
  mode: z.enum(['plan', 'review', 'challenge', 'tests', 'explain']),
  input: filledText(),
  context: boundedText().optional(),
  maxChars: z.int().min(1).optional().describe('Most characters sent of input, and of context; default 12000'),
  maxTokens: z.int().min(1).max(100_000).optional().describe('Caps the reply; at most 100000'),
  cwd: readableCwd,
});

export const delegateTools: ToolGroup = {
  instructions: 'The delegate tool hands one self-contained question to another model. Verify its answer.',
  tools: (hub) => [
    defineTool({
      name: readSettings(DELEGATE_SETTINGS, hub.env).values.toolName,
      description:
        'Have another model plan, review code, challenge an idea, list tests or explain. It sees only what you pass, changes nothing, and answers in text.',
      input,
      readOnly: true,
      openWorld: true,
      run: (args, call) =>
        proseReply(call, async () => {
          await preloadForAdvice();
          return (await import('../advice/delegate.js')).delegate(args, call);
        }),
    }),
  ],
};
