import { chatApi } from '../apis/chat.js';
import { addFilePatch, type ScriptedAgent } from './scripted-agent.js';

export const opencode: ScriptedAgent = {
  name: 'opencode',
  api: chatApi,
  read: (filePath) => ({ name: 'read', args: { filePath } }),
  grep: (search) => ({ name: 'grep', args: search }),
  // GPT-5 models are offered apply_patch in place of write.
  write: (file, { tools }) =>
    tools.includes('apply_patch')
      ? opencode.patch(addFilePatch(file))
      : { name: 'write', args: { filePath: file.path, content: file.content } },
  shell: (command, args) => ({ name: 'bash', args: { command, description: 'Run a command', ...args } }),
  patch: (patchText) => ({ name: 'apply_patch', args: { patchText } }),
  subAgent: (prompt) => ({ name: 'task', args: { description: 'Sub-task', prompt, subagent_type: 'general' } }),
  housekeeping: ({ system, tools }) =>
    tools.length === 0 && /title generator/i.test(system) ? { text: 'Scripted title' } : undefined,
};
