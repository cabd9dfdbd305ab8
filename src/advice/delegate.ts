import type { TextContent } from '@modelcontextprotocol/server';
import { cutMiddle } from '../common/cut.js';
import { formatCost, totalTokens } from '../common/format.js';
import { clip } from '../common/text.js';
import { DELEGATE_SETTINGS } from '../config/delegate-settings.js';
import type { Hub } from '../hub/hub.js';
import { redactionWarnings, SENT_REDACTION_WARNING } from '../policy/redact.js';
import { defaultTargets, type AskContext } from '../providers/ask.js';
import { soleAsker, type CreditedAnswer } from '../providers/askers.js';
import { readableDirectory } from './directory.js';
import { cutNotice, keepAnswer } from './keep-answer.js';
import { delegateSetup, requireValid } from './setup.js';

const DEFAULT_MAX_CHARS = 12_000;
const GROUND_RULE = 'Keep what the material shows apart from what you assume, and say what you would need to see.';

const SYSTEM_PROMPTS = {
  plan: 'You plan software work. Give numbered steps in the order to do them, then your assumptions, then the risks.',
  review:
    'You review code. List real bugs, the gravest first: where each is, an input that triggers it, and the fix. Skip matters of taste. If you find none, say so.',
  challenge:
    'Make the strongest honest case against the idea: its weakest assumptions, how it fails, and a better alternative. End with what would change your mind.',
  tests:
    'You design tests. Give a checklist, each item with its input and expected result: the main paths, then edge cases, then failures.',
  explain:
    'You explain to an experienced programmer. Give the short answer first, then how it works, then the pitfalls.',
};

export interface DelegateRequest {
  mode: keyof typeof SYSTEM_PROMPTS;
  input: string;
  context?: string;
  maxChars?: number;
  maxTokens?: number;
  cwd?: string;
}

/** Answers in blocks: the thinking if there is any, the answer, and a line of metadata. */
export async function delegate(
  request: DelegateRequest,
  context: AskContext,
): Promise<{ content: TextContent[]; isError?: true }> {
  const { hub } = context;
  const { mode, maxChars = DEFAULT_MAX_CHARS } = request;
  const { settings, target = defaultTargets(context, DELEGATE_SETTINGS.provider.name)[0] } = requireValid(
    delegateSetup(hub.env),
  );
  const { cwd, warnings } = readableDirectory(hub, [target], request.cwd);

  const section = (title: string, name: 'context' | 'input'): string => {
    const text = hub.redact(request[name] ?? '');
    warnings.push(...redactionWarnings(request[name] ?? '', text, SENT_REDACTION_WARNING));
    if (text.length > maxChars)
      warnings.push(`${name} was cut from ${text.length} to ${maxChars} characters. Raise maxChars to send it all.`);
    return text.trim() && `${title}:\n${cutMiddle(text, maxChars)}`;
  };
  const content = [section('Context', 'context'), section('Task', 'input')].filter(Boolean).join('\n\n');
  const answer = await soleAsker(
    target,
    context,
  )({
    system: settings[mode] ?? `${SYSTEM_PROMPTS[mode]} ${GROUND_RULE}`,
    messages: [{ role: 'user', content }],
    maxTokens: request.maxTokens ?? settings.maxTokens,
    temperature: settings.temperature,
    timeoutMs: settings.timeoutMs,
    cwd,
    limitNames: {
      maxTokens: `maxTokens or ${DELEGATE_SETTINGS.maxTokens.name}`,
      timeoutMs: DELEGATE_SETTINGS.timeoutMs.name,
    },
  });

  const { error, incomplete } = answer;
  if (settings.showThinking) warnings.push(...redactionWarnings(answer.raw.thinking, answer.thinking));
  const notes = [...new Set([incomplete, ...warnings, ...answer.warnings])]
    .filter(Boolean)
    .map((warning) => `Warning: ${warning ?? ''}`);
  const metadata = hub.redact([describe(mode, answer), ...notes].join('\n'));
  const failure = error ? `Error: ${error.message} (${error.code})\n${error.hint}` : '';
  const room = hub.settings.maxResultChars - metadata.length - failure.length;
  const { text, thinking } = fit(hub, answer.text, settings.showThinking ? answer.thinking : '', room);
  const blocks: TextContent[] = [
    { type: 'text', text: failure },
    { type: 'text', text: thinking, annotations: { audience: ['assistant'], priority: 0 } },
    { type: 'text', text, annotations: { audience: ['assistant', 'user'], priority: 1 } },
    { type: 'text', text: metadata, annotations: { audience: ['assistant'], priority: 0 } },
  ];
  return { content: blocks.filter((block) => block.text), ...(error && { isError: true }) };
}

function describe(mode: string, { member: { provider, model }, durationMs, usage, runId }: CreditedAnswer): string {
  const fields = [
    `Provider: ${provider === 'openai-compatible' ? 'openai_compat' : provider}`,
    `Model: ${model ?? 'default'}`,
    `Mode: ${mode}`,
    `Duration: ${durationMs}ms`,
    usage && `Tokens: ${totalTokens(usage)}`,
    `Cost: ${formatCost(usage?.costUsd)}`,
    runId && `Run: ${runId}`,
  ];
  return `[Metadata] ${fields.filter(Boolean).join(', ')}`;
}

/** The thinking gives way first. Hosts join the blocks, so it is marked as what it is. */
function fit(hub: Hub, text: string, thoughts: string, room: number): { text: string; thinking: string } {
  const mark = (shown: string): string => shown && `[Thinking]\n${shown}\n[End of thinking]`;
  const thinking = mark(thoughts);
  const file = text.length + thinking.length > room && keepAnswer(hub, `${thinking}\n\n${text}`.trim());
  if (!file) return { text, thinking };
  const notice = `\n[${cutNotice(file)}]`;
  const spare = room - text.length - mark(notice).length;
  if (spare > 0) return { text, thinking: mark(clip(thoughts, spare, notice)) };
  return { text: clip(text, room - notice.length, '') + notice, thinking: '' };
}
