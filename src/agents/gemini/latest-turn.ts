// What a session's history says of its latest turn, where stdout says too little.
import { readText } from '../../common/files.js';
import { asObject, asString, parseJson, type JsonObject } from '../../common/json.js';
import { sumUsage, type TokenUsage } from '../../common/usage.js';
import { geminiUsage } from '../../parsers/gemini.js';
import { historyFiles } from './sessions.js';

/** What the turn has used by now. Stdout reports usage only when the turn ends. */
export function turnUsage(folder: string): TokenUsage {
  return sumUsage(repliesOfTurn(folder).map(({ tokens }) => geminiUsage(asObject(tokens))));
}

/** The text since the last tool call, if it came in one reply. Unlike stdout, it lacks the attempts that broke off. */
export function recordedAnswer(folder: string): string | undefined {
  const replies = repliesOfTurn(folder);
  const [only, ...others] = replies.slice(replies.findLastIndex(({ toolCalls }) => toolCalls !== undefined) + 1);
  return others.length === 0 ? asString(only?.content) : undefined;
}

/** Empty if the history cannot be read. */
function repliesOfTurn(folder: string): JsonObject[] {
  try {
    const lines = historyFiles(folder).flatMap((file) => (readText(file) ?? '').split('\n'));
    // Each start on an existing history records the session's id anew.
    const start = lines.findLastIndex((line) => line.startsWith('{"$set":{"sessionId"'));
    const records = lines.slice(start + 1).map((line) => asObject(parseJson(line)));
    // A reply is recorded again each time that it changes. One without a model is Gemini CLI's own.
    const replies = records.filter(({ type, model }) => type === 'gemini' && model !== undefined);
    return [...new Map(replies.map((reply) => [reply.id, reply])).values()];
  } catch {
    return [];
  }
}
