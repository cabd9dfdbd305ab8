import { NAME } from '../../package.js';
import { usageError } from '../command.js';
import { isPluginAdded, registeredServer } from './claude-config.js';
import { commandLine } from './command-line.js';
import { hostCommand, runHost } from './host-program.js';
import type { Host } from './host.js';
import { serverEntry } from './registration.js';

const PLUGIN_ID = `${NAME}@${NAME}`;

/**
 * Claude Code copies a plugin to its cache without the package around it, so the plugin is told where Node and the hub
 * are by its options. Claude Code reads those from the user's settings, and never from a project's.
 */
export const claudePlugin: Host = {
  add(registration, context) {
    const { node, entry, packageRoot, roots, allowWrite, envFile } = registration;
    if (envFile || Object.keys(registration.extraEnv).length > 0)
      throw usageError(
        `The plugin takes no --env or --env-file. Put settings in your config file, or in "env" of Claude Code's settings.json.`,
      );
    const options = { node, hub: entry, roots: roots.join(','), allow_write: allowWrite ? 'true' : '' };
    const configure = ['plugin', 'configure', PLUGIN_ID, '--values-stdin'];
    const input = JSON.stringify(options);
    const steps = [
      hostCommand('claude', ['plugin', 'marketplace', 'add', packageRoot], context),
      hostCommand('claude', ['plugin', 'install', PLUGIN_ID], context),
      {
        description: `Run ${commandLine('claude', configure)} with ${input}`,
        run: () => runHost('claude', configure, context, input),
      },
    ];
    const notes = [`Claude Code: the plugin is installed. Restart Claude Code, then try /${NAME}:review.`];
    if (registeredServer(context.hub))
      notes.push(`The hub is also registered as a plain server. \`claude mcp remove ${NAME}\` takes that one out.`);
    // The current directory takes the place of the project that Claude Code will name.
    const extraEnv = { AGENT_PROJECT_ROOT: process.cwd() };
    return { steps, notes, entry: serverEntry({ ...registration, extraEnv }) };
  },

  remove(context) {
    if (!isPluginAdded(context.hub)) return { steps: [], notes: ['Claude Code: the plugin was not installed.'] };
    // This uninstalls the plugin too, and deletes its options.
    const steps = [hostCommand('claude', ['plugin', 'marketplace', 'remove', NAME], context)];
    return { steps, notes: ['Claude Code: the plugin is removed.'] };
  },
};
