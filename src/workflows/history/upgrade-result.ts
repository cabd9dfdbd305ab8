// Version 1 of result.json is the result as the caller got it: without a tag, and with each remedy already worded.
import { defaultsOf, isErrorCode } from '../../common/error-codes.js';
import { asArray, asObject, asString, isObject, type JsonObject } from '../../common/json.js';
import { wordRemedy } from '../../common/remedy.js';

/** A stored result of version 1 in the shape of an outcome, not yet checked. `kind` is that of its record. */
export function upgradeResult(kind: string, result: JsonObject): JsonObject {
  if (kind === 'run') return upgradeRun(result);
  const { warnings = [], reviewers, results, prompt_preview: promptPreview } = result;
  const shared = { ...withFailure(result), warnings };
  if (kind === 'review' && reviewers !== undefined)
    return { ...shared, kind, reviewers: asArray(reviewers).map(asObject).map(withFailure) };
  if (kind === 'compare' && promptPreview !== undefined) {
    const members = upgradeMembers(results ?? [result.codex, result.opencode]);
    return { ...shared, kind, promptPreview, areMembersNamed: results !== undefined, members };
  }
  return { ...shared, kind: 'unfinished', members: results && upgradeMembers(results) };
}

function upgradeRun(result: JsonObject): JsonObject {
  const { commands = [], tools = [] } = result;
  // OpenCode's results list only the paths.
  const fileChanges = asArray(result.fileChanges).map((change) => (isObject(change) ? change : { path: change }));
  return { ...withFailure(result), kind: 'run', activity: { commands, tools, fileChanges } };
}

function upgradeMembers(entries: unknown): JsonObject[] {
  return asArray(entries)
    .map(asObject)
    .map(({ member, result }) => ({ member, run: upgradeRun(asObject(result)) }));
}

function withFailure({ error, ...rest }: JsonObject): JsonObject {
  const { code, message, hint } = asObject(error);
  if (!isErrorCode(code)) return rest;
  const [kind, usual] = defaultsOf(code);
  // The usual remedy gets its terms back, so that a terminal can word it.
  const remedy = typeof usual !== 'string' && wordRemedy(usual) === hint ? usual : [asString(hint) ?? ''];
  return { ...rest, failure: { code, message, kind, remedy } };
}
