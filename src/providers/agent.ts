import { wordFailure, type ErrorInfo, type Failure } from '../common/errors.js';
import { namesTerm } from '../common/remedy.js';
import { sumUsage } from '../common/usage.js';
import { MIN_TIMEOUT_SECONDS } from '../config/agent-settings.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { runAgentForAnswer } from '../runs/run-agent.js';
import { splitThinking } from './thinking.js';
import type { AgentTarget, Question, RawAnswer } from './types.js';

const DEFAULT_TIMEOUT_MS = 900_000;

/** Asks a CLI, always read-only. It has no place for a system prompt, a token cap or a temperature. */
export async function askAgent(
  hub: Hub,
  { provider: agent, model, label }: AgentTarget,
  question: Question,
  context: CallContext,
): Promise<RawAnswer> {
  const { cwd, limitNames, timeoutMs = DEFAULT_TIMEOUT_MS } = question;
  const seconds = Math.max(Math.ceil(timeoutMs / 1000), MIN_TIMEOUT_SECONDS);
  const timeoutSeconds = Math.min(seconds, hub.settings.maxTimeoutSeconds);
  const prompt = flatten(question);
  const run = await runAgentForAnswer(
    hub,
    { agent, model, label, prompt, cwd, mode: 'read_only', timeoutSeconds },
    context,
  );

  return {
    ...splitThinking(run.rawAnswer),
    error: run.failure && wordForAdvice(run.failure, limitNames.timeoutMs),
    warnings: run.warnings,
    usage: run.usage && sumUsage([run.usage]),
    model: run.model,
    runId: run.runId,
  };
}

/** The advice tools have none of the arguments that a run's remedy can name. */
function wordForAdvice(failure: Failure, timeoutName: string): ErrorInfo {
  if (!namesTerm(failure.remedy)) return wordFailure(failure);
  const hint = failure.code === 'timeout' ? `Raise ${timeoutName}.` : 'Ask again, or use another model.';
  return wordFailure({ ...failure, remedy: [hint] });
}

function flatten({ system, messages, cwd }: Question): string {
  const place = cwd
    ? 'You may read the files in your working directory to check the facts. Change nothing.'
    : 'Your working directory is empty. Answer from what follows.';
  const turns = messages.map(({ role, content }) =>
    role === 'assistant' ? `<your_earlier_reply>\n${content}\n</your_earlier_reply>` : content,
  );
  return [system, place, ...turns].join('\n\n');
}
