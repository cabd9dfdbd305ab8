// Entry of the process that cleans up after a hub that died. See process/watchdog.ts.
import { parseJson } from './common/json.js';
import { cleanUp, type Leftovers } from './process/cleanup.js';
import { readLines } from './process/lines.js';

let last: unknown = [];
await readLines(process.stdin, { onLine: (line) => (last = parseJson(line) ?? last) });
await cleanUp(last as Leftovers[]);
