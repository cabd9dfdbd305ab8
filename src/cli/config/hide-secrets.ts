import type { Declaration } from '../../config/declared-agents.js';
import { SECRET_NAME } from '../../policy/assigned-secrets.js';

/** A gateway's URL may carry its key in the query. */
export function hideQuery(value: unknown): unknown {
  return typeof value === 'string' ? value.replace(/^(https?:\/\/[^?\s]+)\?.*/s, '$1?(hidden)') : value;
}

/** Any of a declared agent's variables may hold a key, so only their names are shown. */
export function shownDeclaration({ command, env, ...rest }: Declaration): Declaration {
  const isSecretOption = (word = ''): boolean => word.startsWith('-') && (SECRET_NAME.test(word) || /key$/i.test(word));
  const shownWord = (word: string, index: number): string => {
    const [option = word] = word.split('=', 1);
    if (option !== word && isSecretOption(option)) return `${option}=(hidden)`;
    return isSecretOption(command[index - 1]?.replace(/.*=.*/s, '')) ? '(hidden)' : String(hideQuery(word));
  };
  return {
    ...rest,
    command: command.map(shownWord),
    env: Object.fromEntries(Object.keys(env).map((name) => [name, '(hidden)'])),
  };
}
