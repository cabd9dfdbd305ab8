import type { JsonObject } from '../../common/json.js';
import { NAME } from '../../package.js';
import { isPluginAdded, registeredServer } from './claude-config.js';
import { commandLine } from './command-line.js';
import { sameValue } from './config-file.js';
import { hostCommand, runHost } from './host-program.js';
import { addition, removal, type Host, type SetupContext, type Step } from './host.js';
import { serverEntry, toolTimeoutSeconds } from './registration.js';

const TITLE = 'Claude Code';
const ADD = ['mcp', 'add-json', '--scope', 'user', NAME];
const REMOVE = ['mcp', 'remove', '--scope', 'user', NAME];
const ALSO_A_PLUGIN = `The plugin is installed too, and only one of the two is needed. \`${NAME} setup claude --plugin --remove\` takes it out.`;

export const claude: Host = {
  add(registration, context) {
    const earlier = registeredServer(context.hub);
    const entry = serverEntry(registration, earlier);
    const timeout = toolTimeoutSeconds(entry) * 1000;
    const wanted = { ...(earlier?.url === undefined && earlier), type: 'stdio', ...entry, timeout };
    const notes = isPluginAdded(context.hub) ? [ALSO_A_PLUGIN] : [];
    if (sameValue(earlier, wanted)) return addition(TITLE, [], entry, ...notes);
    const steps = [...(earlier ? [hostCommand('claude', REMOVE, context)] : []), addStep(wanted, earlier, context)];
    return addition(TITLE, steps, entry, ...notes);
  },

  remove: (context) => removal(TITLE, registeredServer(context.hub) ? [hostCommand('claude', REMOVE, context)] : []),
};

function addStep(wanted: JsonObject, earlier: JsonObject | undefined, context: SetupContext): Step {
  // The entry may hold keys, and other users can read a command line.
  const add = (entry: JsonObject, signal: AbortSignal): Promise<string> =>
    runHost('claude', [...ADD, '-'], { ...context, signal }, JSON.stringify(entry));
  return {
    // The shells of Windows, and even the versions of PowerShell, disagree on quotes inside an argument.
    description:
      process.platform === 'win32'
        ? `Run ${commandLine('claude', [...ADD, '-'])} with this on stdin: ${JSON.stringify(wanted)}`
        : `Run ${commandLine('claude', [...ADD, JSON.stringify(wanted)])}`,
    run: () =>
      add(wanted, context.signal).catch(async (error: unknown) => {
        // Claude Code cannot replace an entry, so the earlier one is gone by now. It comes back even after Ctrl-C.
        if (earlier) await add(earlier, new AbortController().signal);
        throw error;
      }),
  };
}
