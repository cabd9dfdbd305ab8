import { text } from 'node:stream/consumers';
import { issueTicket, TICKET_ARGUMENT } from '../advice/transcript/ticket.js';
import { messageOf } from '../common/errors.js';
import { asObject, asString, isObject, parseJson } from '../common/json.js';
import { ADVISOR_SETTINGS } from '../config/advisor-settings.js';
import { readSettings } from '../config/setting.js';
import { defineCommand } from './command.js';
import { printJson } from './output.js';

/** The server's name is the user's choice, and a plugin puts its own in front. */
const CONSULT_TOOL = /^mcp__.+__consult_advisor$/;

export const command = defineCommand({
  usage: '',
  summary: "Claude Code's PreToolUse hook: lets the advisor read the conversation if AGENT_SHARE_TRANSCRIPT is true.",
  options: {},
  // Always exits 0: a hook that fails would get in the way of the consult, which works without the transcript.
  async run({ hub }) {
    if (!readSettings(ADVISOR_SETTINGS, hub.env).values.shareTranscript) return 0;
    const event = asObject(parseJson(await text(process.stdin)));
    const path = asString(event.transcript_path);
    if (!path || !isObject(event.tool_input) || !CONSULT_TOOL.test(asString(event.tool_name) ?? '')) return 0;
    try {
      const updatedInput = { ...event.tool_input, [TICKET_ARGUMENT]: issueTicket(hub.settings.stateDir, path) };
      printJson({ hookSpecificOutput: { hookEventName: 'PreToolUse', updatedInput } });
    } catch (error) {
      hub.log(`The transcript is not shared: ${messageOf(error)}`);
    }
    return 0;
  },
});
