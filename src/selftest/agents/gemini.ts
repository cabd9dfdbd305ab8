import { asObject } from '../../common/json.js';
import { geminiApi } from '../apis/gemini.js';
import type { ScriptedAgent } from './scripted-agent.js';

/** Fits the questions that Gemini CLI asks for itself: which model to use, who speaks next, and whether it is in a loop. */
const OWN_ANSWER = {
  reasoning: 'Scripted.',
  model_choice: 'pro',
  complexity_reasoning: 'Scripted.',
  complexity_score: 100,
  next_speaker: 'user',
  unproductive_state_analysis: 'Scripted.',
  unproductive_state_confidence: 0,
};

export const gemini: ScriptedAgent = {
  name: 'gemini',
  api: geminiApi,
  read: (path) => ({ name: 'read_file', args: { file_path: path } }),
  grep: ({ pattern, path }) => ({ name: 'grep_search', args: { pattern, dir_path: path } }),
  write: ({ path, content }) => ({ name: 'write_file', args: { file_path: path, content } }),
  shell: (command, args) => ({ name: 'run_shell_command', args: { command, ...args } }),
  subAgent: (prompt) => ({ name: 'invoke_agent', args: { agent_name: 'generalist', prompt } }),
  refusals: { noTool: /^Tool "\w+" not found/, rule: /Path not in workspace|denied by policy/ },
  patch() {
    throw new Error('Gemini CLI has no patch tool. Use a write step.');
  },
  housekeeping: ({ body }) =>
    asObject(body.generationConfig).responseMimeType === 'application/json'
      ? {
          text: JSON.stringify(OWN_ANSWER),
          usage: { promptTokenCount: 10, candidatesTokenCount: 2, totalTokenCount: 12 },
        }
      : undefined,
};
