import { Semaphore } from 'async-mutex';
import { messageOf } from '../../common/errors.js';
import { PANEL_SETTINGS } from '../../config/panel-settings.js';
import type { Env } from '../../config/setting.js';
import { redactionWarnings, SENT_REDACTION_WARNING } from '../../policy/redact.js';
import { defaultTargets, type AskContext } from '../../providers/ask.js';
import { panelAskers } from '../../providers/askers.js';
import { memberTarget } from '../../providers/targets.js';
import type { Question, Target } from '../../providers/types.js';
import { sameModelWarnings } from '../../runs/same-model.js';
import { readableDirectory } from '../directory.js';
import { keepAnswer } from '../keep-answer.js';
import { PANEL_CHOICE, panelSetup, panelTargets, requireValid } from '../setup.js';
import { measureDisagreement } from './disagreement.js';
import { memberPrompt, toOpinion } from './opinion.js';
import { renderPanel, renderWithin, type PanelResult } from './render.js';
import { synthesize } from './synthesis.js';

export interface PanelRequest {
  prompt: string;
  models?: string[];
  synthesize?: boolean;
  system?: string;
  max_tokens?: number;
  temperature?: number;
  cwd?: string;
}

/** Asks every member once, blind to the others. It has failed only if nobody answered. */
export async function secondOpinion(
  request: PanelRequest,
  context: AskContext,
): Promise<{ text: string; failed: boolean }> {
  const { hub } = context;
  const setup = requireValid(panelSetup(hub.env));
  const { settings } = setup;
  const named = request.models?.filter((name) => name.trim()) ?? [];
  const { members, notAsked } =
    named.length > 0
      ? namedMembers(hub.env, named)
      : { members: setup.members ?? defaultTargets(context, PANEL_CHOICE), notAsked: [] };
  const { cwd, warnings } = readableDirectory(hub, members, request.cwd);
  warnings.push(...notAsked);

  const prompt = hub.redact(request.prompt);
  warnings.push(...redactionWarnings(request.prompt, prompt, SENT_REDACTION_WARNING));
  const question: Question = {
    system: memberPrompt(request.system),
    messages: [{ role: 'user', content: prompt }],
    maxTokens: request.max_tokens ?? settings.maxTokens,
    temperature: request.temperature ?? settings.temperature,
    timeoutMs: settings.timeoutMs,
    cwd,
    limitNames: {
      maxTokens: `max_tokens or ${PANEL_SETTINGS.maxTokens.name}`,
      timeoutMs: PANEL_SETTINGS.timeoutMs.name,
    },
  };
  const slots = new Semaphore(settings.concurrency);
  const opinions = await Promise.all(
    panelAskers(members, context).map((ask) => slots.runExclusive(async () => toOpinion(await ask(question)))),
  );

  const answered = opinions.filter(({ error }) => !error);
  warnings.push(
    ...sameModelWarnings(answered.map(({ member, model }) => ({ member: member.label, model: model ?? member.model }))),
  );
  const result: PanelResult = { prompt, opinions, warnings, ...(await measureDisagreement(answered, setup, context)) };
  const synthesizer = setup.synthesizer ?? answered[0]?.member;
  if (request.synthesize && synthesizer && answered.length >= 2) {
    const split = result.disagreement?.flagged === true;
    result.synthesis = await synthesize(synthesizer, { question, prompt, opinions: answered, split }, context);
  } else if (request.synthesize) warnings.push('There is no synthesis: it takes two answers.');

  // Nobody reads the result of a cancelled call, but its answers are paid for.
  const file = context.signal.aborted && answered.length > 0 && keepAnswer(hub, renderPanel(result, hub.redact));
  if (file) hub.log(`The panel was cancelled. The answers that had arrived are in ${file}`);
  return { text: renderWithin(hub, result), failed: answered.length === 0 };
}

/** A name that is no member is one member's failure, and sinks the call only if nobody is left. */
function namedMembers(env: Env, names: string[]): { members: Target[]; notAsked: string[] } {
  const notAsked: string[] = [];
  const valid = names.filter((name) => {
    try {
      return Boolean(memberTarget(env, name));
    } catch (error) {
      notAsked.push(`Not asked: ${messageOf(error)}`);
      return false;
    }
  });
  return { members: panelTargets(env, valid.length > 0 ? valid : names), notAsked };
}
