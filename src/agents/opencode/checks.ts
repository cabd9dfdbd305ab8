import { basename, dirname } from 'node:path';
import { asObject, asString } from '../../common/json.js';
import type { Rehearsal, RunChecks } from '../agent.js';
import { awsCredentialProcess } from '../sign-in/clouds.js';
import { readUserConfig } from './user-config.js';

const BEDROCK = 'amazon-bedrock';

export const checks: RunChecks = {
  // OpenCode lists the models of the providers that it can sign in to. By hand, that would run the user's plugins.
  async findLogin(rehearsal) {
    const wanted = argumentOf(rehearsal, '-m');
    const { stdout } = await rehearsal.askInRun(['models', '--pure']);
    const models = stdout.split(/\r?\n/).filter((line) => /^\S+\/\S/.test(line));
    return { inRun: wanted === undefined ? models.length > 0 : models.includes(wanted), byHand: false };
  },

  signInCommands(rehearsal) {
    const { env } = rehearsal.cli;
    if (!argumentOf(rehearsal, '-m')?.startsWith(`${BEDROCK}/`)) return Promise.resolve([]);
    const { profile } = asObject(asObject(asObject(readUserConfig(env).values.provider)[BEDROCK]).options);
    const command = awsCredentialProcess(env, asString(profile));
    return Promise.resolve(command ? [{ setting: 'credential_process', command }] : []);
  },

  printFile(rehearsal, file) {
    const search = JSON.stringify({ pattern: '.', path: dirname(file), include: basename(file) });
    const agent = argumentOf(rehearsal, '--agent') ?? '';
    return rehearsal.askInRun(['debug', 'agent', agent, '--tool', 'grep', '--params', search]);
  },
};

function argumentOf({ launch: { args } }: Rehearsal, flag: string): string | undefined {
  return args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined;
}
