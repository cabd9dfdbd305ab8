import { HubError, toErrorInfo } from '../common/errors.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { runnableAgents } from '../hub/installed.js';
import { redactionWarnings, SENT_REDACTION_WARNING } from '../policy/redact.js';
import { loadAgentProvider, loadApiProvider } from './loaders.js';
import { agentTarget } from './targets.js';
import type { Answer, Question, RawAnswer, Target } from './types.js';

export interface AskContext extends CallContext {
  hub: Hub;
  /** If false, no CLI may be started. */
  agentsAllowed: boolean;
}

/** The one way to put a question to a model, API or CLI. It redacts both ways, and reports a failure in `error`. */
export async function ask(target: Target, question: Question, context: AskContext): Promise<Answer> {
  const { hub, signal, onProgress } = context;
  const startedAt = performance.now();
  const redacted = {
    ...question,
    system: hub.redact(question.system),
    messages: question.messages.map(({ role, content }) => ({ role, content: hub.redact(content) })),
  };
  const finish = ({ text, thinking, warnings, ...rest }: RawAnswer): Answer => {
    const shown = hub.redact(text);
    const sentWarnings = redactionWarnings(question, redacted, SENT_REDACTION_WARNING);
    return {
      ...rest,
      text: shown,
      thinking: hub.redact(thinking),
      raw: { text, thinking },
      warnings: [...new Set([...warnings, ...sentWarnings, ...redactionWarnings(text, shown)])],
      durationMs: Math.round(performance.now() - startedAt),
    };
  };

  if (target.kind === 'agent') {
    if (!context.agentsAllowed) return finish({ text: '', thinking: '', warnings: [], error: toErrorInfo(noAgents()) });
    return finish(await (await loadAgentProvider()).askAgent(hub, target, redacted, { signal, onProgress }));
  }
  if (hub.settings.debug) hub.log(`to ${target.label}: ${JSON.stringify(redacted.messages)}`);
  onProgress?.('answering', target.label);
  const answer = await (await loadApiProvider()).askApi(hub, target, redacted, context);
  onProgress?.(answer.error ? 'failed' : 'done', target.label);
  return finish(answer);
}

/** Who answers when no setting names a model: at least one agent. `settingName` is the way to name one. */
export function defaultTargets({ hub, agentsAllowed }: AskContext, settingName: string): [Target, ...Target[]] {
  if (!agentsAllowed) throw noAgents(`Set ${settingName}`);
  const [first, ...others] = runnableAgents(hub).map((name) => agentTarget(hub.agents, name));
  if (first) return [first, ...others];
  const hint = `Install a coding CLI and log in to it, or set ${settingName}.`;
  throw new HubError('invalid_setting', 'No model is set, and no agent is installed.', hint);
}

export function noAgents(remedy = 'Choose an API model'): HubError {
  const hint = `${remedy}, or set AGENT_HTTP_AGENTS=true.`;
  return new HubError('invalid_setting', 'An agent would have to answer, and over HTTP no CLI may be started.', hint);
}
