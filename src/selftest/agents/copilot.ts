import { readText } from '../../common/files.js';
import { chatApi } from '../apis/chat.js';
import { addFilePatch, type ScriptedAgent } from './scripted-agent.js';

/** Copilot CLI puts this in front of each prompt. */
const TIME_STAMP = /^<current_datetime>.*\n\n/;

export const copilot: ScriptedAgent = {
  name: 'copilot',
  api: {
    ...chatApi,
    readRequest(body) {
      const request = chatApi.readRequest(body);
      return { ...request, prompt: request.prompt.replace(TIME_STAMP, '') };
    },
  },
  refusals: {
    noTool: /^Tool '\w+' does not exist/,
    rule: /^Permission (?:denied because|to run this tool was denied)/,
  },
  read: (path) => ({ name: 'view', args: { path } }),
  grep: ({ pattern, path }) => ({ name: 'grep', args: { pattern, paths: path, output_mode: 'content', '-n': true } }),
  write(file, { tools }) {
    // GPT-5 models are offered apply_patch in place of create and edit.
    if (tools.includes('apply_patch')) return copilot.patch(addFilePatch(file));
    const [{ path, content }, old] = [file, readText(file.path)];
    // `create` refuses a file that exists.
    return old
      ? { name: 'edit', args: { path, old_str: old, new_str: content } }
      : { name: 'create', args: { path, file_text: content } };
  },
  shell: (command, args) => ({ name: 'bash', args: { command, description: 'Run a command', ...args } }),
  patch: (input) => ({ name: 'apply_patch', args: { input } }),
  subAgent: (prompt) => ({
    name: 'task',
    args: { name: 'sub-task', description: 'Sub-task', prompt, agent_type: 'general-purpose' },
  }),
};
