import * as z from 'zod';
import type { TICKET_ARGUMENT } from '../advice/transcript/ticket.js';
import { boundedText, filledText, readableCwd } from './advice-arguments.js';
import { preloadForAdvice } from './preload.js';
import { jsonReply } from './replies.js';
import { defineTool, type ToolGroup } from './tool.js';

const MAX_ITEMS = 1000;
const MAX_NOTE_CHARS = 20_000;

const sessionId = filledText(1000).trim();
const text = boundedText().optional();
const note = boundedText(MAX_NOTE_CHARS);

/** One string counts as a list of one. */
function listOf(item: z.ZodString): z.ZodOptional<z.ZodType<string | string[]>> {
  const items = z.array(item).refine((given) => given.length <= MAX_ITEMS, `Too many: at most ${MAX_ITEMS} items`);
  return z.union([item, items]).optional();
}

const consultAdvisor = defineTool({
  name: 'consult_advisor',
  description:
    'Ask another model for advice on your task. Returns a verdict, recommendations, risks and checks. Give evidence, and keep your own conclusion out of the question. A session remembers goal, constraints, files and advice, and has a call budget.',
  // Loose, because the transcript hook adds an argument that the model need not know of.
  input: z.looseObject({
    session_id: sessionId.describe('Your name for this task, such as repo:task'),
    kind: z.enum(['plan', 'stuck', 'review', 'risk', 'decision', 'handoff']),
    question: filledText(50_000),
    goal: note.optional(),
    state: text.describe('Where the work stands'),
    attempt: text.describe('What you tried or intend'),
    expected_outcome: text,
    context: text.describe('Code, diffs, logs'),
    constraints: listOf(note),
    evidence: listOf(boundedText()).describe('What you observed'),
    options: listOf(boundedText()),
    files_touched: listOf(note),
    style: z.enum(['brief', 'detailed']).optional(),
    include_history: z.boolean().optional(),
    max_history_messages: z.int().min(0).optional().describe('Earlier consults to include; default 4'),
    cwd: readableCwd,
  }),
  readOnly: true,
  openWorld: true,
  hiddenArguments: ['transcript_ticket' satisfies typeof TICKET_ARGUMENT],
  async run(args, call) {
    await preloadForAdvice();
    return jsonReply(await (await import('../advice/advisor/consult.js')).consult(args, call));
  },
});

const sessionTools = (): Promise<typeof import('../advice/advisor/session-tools.js')> =>
  import('../advice/advisor/session-tools.js');

const getAdvisorSession = defineTool({
  name: 'get_advisor_session',
  description: "Show an advisor session's notes, call count and recent advice.",
  input: z.object({ session_id: sessionId }),
  readOnly: true,
  openWorld: false,
  run: async ({ session_id }, call) => jsonReply((await sessionTools()).getSession(session_id, call)),
});

const updateAdvisorSession = defineTool({
  name: 'update_advisor_session',
  description: 'Store notes for later consults, without a model call. Lists are added to, unless replace is true.',
  input: z.object({
    session_id: sessionId,
    goal: note.optional(),
    constraints: listOf(note),
    decisions: listOf(note),
    open_questions: listOf(note),
    replace: z.boolean().optional(),
  }),
  readOnly: false,
  openWorld: false,
  run: async (args, call) => jsonReply(await (await sessionTools()).updateSession(args, call)),
});

const resetAdvisorSession = defineTool({
  name: 'reset_advisor_session',
  description: 'Delete an advisor session.',
  input: z.object({ session_id: sessionId }),
  readOnly: false,
  destructive: true,
  openWorld: false,
  run: async ({ session_id }, call) => jsonReply(await (await sessionTools()).resetSession(session_id, call)),
});

const advisorHealth = defineTool({
  name: 'advisor_health',
  description: 'Show who advises, the limits and any bad setting. No model call.',
  input: z.object({}),
  readOnly: true,
  openWorld: false,
  run: async (_args, call) => jsonReply((await import('../advice/advisor/health.js')).advisorHealth(call)),
});

export const advisorTools: ToolGroup = {
  instructions:
    'Call consult_advisor before a choice that is hard to undo, after two failed fixes, and before calling a risky change done. Advice can be wrong: verify it.',
  tools: () => [consultAdvisor, getAdvisorSession, updateAdvisorSession, resetAdvisorSession, advisorHealth],
};
