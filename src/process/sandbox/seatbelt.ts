import { homedir } from 'node:os';
import { realPath } from '../../common/paths.js';
import type { Sandbox } from './access.js';
import { writeRules } from './write-rules.js';

const PROGRAM = '/usr/bin/sandbox-exec';
const USER_DATA = ['/Users', '/Volumes', '/private/tmp', '/private/var/folders'];

/** macOS `sandbox-exec`. The last matching rule wins. Paths go in as parameters, so none can break out of the profile. */
export const seatbelt: Sandbox = {
  name: 'sandbox-exec',
  program: PROGRAM,
  prefix(access) {
    const parameters: string[] = [];
    const rule = (action: string, paths: string[]): string[] =>
      paths
        .flatMap((path) => realPath(path) ?? [])
        .map((path) => `(${action} (subpath (param "P${parameters.push(path) - 1}")))`);

    const keychains = `${homedir()}/Library/Keychains`;
    const profile = [
      '(version 1)',
      '(allow default)',
      '(deny file-write*)',
      '(deny appleevent-send)',
      ...(access.confineReads ? rule('deny file-read-data', [...USER_DATA, homedir()]) : []),
      ...rule('allow file-read-data', [...access.readable, ...access.writable, keychains]),
      ...rule('allow file-write*', ['/dev']),
      ...writeRules(access).flatMap(({ path, writable }) => rule(`${writable ? 'allow' : 'deny'} file-write*`, [path])),
      ...rule('deny file-read-data', access.hidden),
    ];
    const definitions = parameters.flatMap((path, index) => ['-D', `P${index}=${path}`]);
    return [PROGRAM, ...definitions, '-p', profile.join('\n')];
  },
};
