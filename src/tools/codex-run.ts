import * as z from 'zod';
import type { Hub } from '../hub/hub.js';
import { cwd, mode, prompt } from './arguments.js';
import { runOneAgent, runOptions, runToolHints } from './run-tool.js';
import { defineTool, type Tool } from './tool.js';

export function codexRun(hub: Hub): Tool {
  return defineTool({
    name: 'codex_run',
    description:
      'Give Codex a task in a directory and get its answer. It can read files and run sandboxed commands. Read-only unless mode is workspace_write.',
    input: z.object({ prompt, cwd, mode, ...runOptions(hub) }),
    ...runToolHints(hub),
    asksToWrite: (args) => args.mode === 'workspace_write',
    run: (args, call) => runOneAgent(args, { agent: 'codex', mode: args.mode ?? 'read_only' }, call),
  });
}
