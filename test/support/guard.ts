import { guardToolCall, type GuardPolicy } from '../../src/agents/opencode/guard-policy.js';

/** Asks OpenCode's guard about one path in a write run in `cwd`. It gives the path that the tool gets, or 'refused'. */
export function askGuard(cwd: string, tool: string, filePath: string, changes: Partial<GuardPolicy> = {}) {
  const policy = {
    cwd,
    standIn: `${cwd}-launch`,
    readable: [cwd],
    writable: [cwd],
    protected: [],
    shell: false,
    userRules: [],
    project: { root: cwd, workRoot: cwd, rulesBase: cwd },
    exempt: [],
    ...changes,
  };
  const args = { filePath };
  try {
    guardToolCall(policy, tool, args);
    return args.filePath;
  } catch (error) {
    if (/may not be written|denies|is an alias|outside the allowed/.test(error.message)) return 'refused';
    throw error;
  }
}

/** The user's rule against reading `pattern`. */
export const denyingReads = (pattern: string) => ({ userRules: [[{ permission: 'read', pattern, action: 'deny' }]] });
