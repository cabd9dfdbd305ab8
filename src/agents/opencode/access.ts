import { homedir } from 'node:os';
import { join } from 'node:path';
import { makePrivateDirectory } from '../../common/files.js';
import { asObject, asString, isObject } from '../../common/json.js';
import type { Cli, Task } from '../agent.js';
import { signInAccess, type SignInAccess } from '../sign-in/access.js';
import { linkedOut } from '../sign-in/linked-files.js';
import { openCodeFolders } from './folders.js';
import { storedLogins } from './login.js';
import { expandVariables } from './references.js';
import type { UserConfig } from './user-config.js';

const LOGIN_TYPES = ['oauth', 'api', 'wellknown'];

/** What OpenCode needs inside the hub's sandbox to reach the provider of `model`. */
export function openCodeAccess(task: Task, cli: Cli, user: UserConfig, model = ''): SignInAccess {
  const { data, state, cache } = openCodeFolders(cli.env);
  const folders = [data, state, cache];
  folders.forEach(makePrivateDirectory);
  const configured = asObject(user.values.provider);
  const signIn = signInAccess(task, cli, {
    env: cli.env,
    values: Object.values(configured)
      .flatMap((provider) => textsIn([asObject(provider).npm, asObject(provider).options]))
      .map((text) => expandVariables(text, cli.env)),
    // OpenCode installs a provider's package from the registry that this names.
    files: [join(homedir(), '.npmrc')],
    providers: [model.split('/', 1).join(), ...Object.keys({ ...configured, ...storedLogins(cli) })],
  });
  const linked = linkedOut(task, cli, {
    folders,
    logins: [join(data, 'auth.json')],
    isLogin: (content) =>
      Object.values(content).some((each) => LOGIN_TYPES.includes(asString(asObject(each).type) ?? '')),
  });
  return {
    ...signIn,
    readable: [...user.referencedFiles, ...signIn.readable],
    writable: [...folders, ...linked, ...signIn.writable],
  };
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(textsIn) : [];
}
