import { chatApi } from '../apis/chat.js';
import type { ScriptedAgent } from './scripted-agent.js';

/** After a turn, Qwen Code asks what the user might type next, and what it should remember. */
const OWN_QUESTION = /Reply with ONLY the suggestion|## Existing memory files/;

/** Qwen Code is not built in. The tests declare it. */
export const qwen: ScriptedAgent = {
  name: 'qwen',
  api: chatApi,
  read: (path) => ({ name: 'read_file', args: { file_path: path } }),
  grep: (search) => ({ name: 'grep_search', args: search }),
  write: ({ path, content }) => ({ name: 'write_file', args: { file_path: path, content } }),
  shell: (command, args) => ({ name: 'run_shell_command', args: { command, is_background: false, ...args } }),
  subAgent: (prompt) => ({ name: 'agent', args: { description: 'Sub-task', prompt } }),
  housekeeping: ({ prompt }) => (OWN_QUESTION.test(prompt) ? { text: 'Nothing.' } : undefined),
  patch() {
    throw new Error('Qwen Code has no patch tool. Use a write step.');
  },
};
