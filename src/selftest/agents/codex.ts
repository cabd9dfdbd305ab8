import { shellQuote } from '../../common/shell-quote.js';
import { responsesApi } from '../apis/responses.js';
import { addFilePatch, type ScriptedAgent } from './scripted-agent.js';

export const codex: ScriptedAgent = {
  name: 'codex',
  api: responsesApi,
  read: (path) => codex.shell(`cat ${shellQuote(path)}`),
  grep: ({ pattern, path }) => codex.shell(`grep -rnHE -e ${shellQuote(pattern)} ${shellQuote(path)}`),
  write: (file) => codex.patch(addFilePatch(file)),
  shell: (cmd, args) => ({ name: 'exec_command', args: { cmd, ...args } }),
  patch: (text) => ({ name: 'apply_patch', args: text }),
  subAgent: (message) => ({ name: 'spawn_agent', namespace: 'multi_agent_v1', args: { message } }),
  unsandboxed: { sandbox_permissions: 'require_escalated', justification: 'The command must write.' },
};
