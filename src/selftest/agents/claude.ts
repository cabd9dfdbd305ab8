import { messagesApi } from '../apis/messages.js';
import type { ScriptedAgent } from './scripted-agent.js';

export const claude: ScriptedAgent = {
  name: 'claude',
  api: messagesApi,
  read: (path) => ({ name: 'Read', args: { file_path: path } }),
  grep: (search) => ({ name: 'Grep', args: { ...search, output_mode: 'content', '-n': true } }),
  write: ({ path, content }) => ({ name: 'Write', args: { file_path: path, content } }),
  shell: (command, args) => ({ name: 'Bash', args: { command, ...args } }),
  subAgent: (prompt) => ({
    name: 'Agent',
    args: { description: 'Sub-task', prompt, subagent_type: 'general-purpose' },
  }),
  unsandboxed: { dangerouslyDisableSandbox: true },
  patch() {
    throw new Error('Claude Code has no patch tool. Use a write step.');
  },
};
