import { text } from 'node:stream/consumers';
import { HubError } from '../common/errors.js';
import { isObject, parseJson, type JsonObject } from '../common/json.js';
import type { AgentSettings } from '../config/agent-settings.js';
import { assertNotNested } from '../policy/recursion.js';
import { assertBuildInPlace, ownBuild } from '../process/installed-build.js';
import { startEntry } from '../process/start-entry.js';
import type { Hub } from '../hub/hub.js';
import type { RunKind } from '../records/types.js';

/** What a worker reads from its stdin. The prompt never touches the disk unredacted. */
export interface Job {
  kind: RunKind;
  request: object;
  settings: AgentSettings;
  /** The digest of the hub's build, which must be the worker's too. */
  build: string;
}

/** The shell exits at once, so the worker is nobody's child: a host that ends its servers' descendants misses it. */
const START_ORPHANED = 'exec 3<&0; "$0" "$1" <&3 3<&- &';

/**
 * Hands a call to a worker process that outlives this one. Resolves as soon as the job has passed its checks,
 * to its `runId` and `status`, or to the whole result if it was refused.
 */
export async function startJob(hub: Hub, kind: RunKind, request: object): Promise<JsonObject> {
  // The worker has no ancestors to check.
  await assertNotNested(hub.env);
  assertBuildInPlace();
  const job: Job = { kind, request, settings: hub.settings, build: ownBuild().digest };
  const worker = startEntry('worker', START_ORPHANED, { env: hub.env, stdio: ['pipe', 'pipe', 'ignore'] });
  worker.on('error', () => undefined);
  // Node destroys a child's stdin when the child exits, which here is before the worker has read it.
  const { stdin, stdout } = worker;
  worker.stdin = null;
  stdin?.on('error', () => undefined).end(JSON.stringify(job));

  const reply = stdout && parseJson(await firstLine(stdout));
  if (isObject(reply)) return reply;
  assertBuildInPlace();
  throw new HubError('spawn_failed', 'The worker ended before it took the job.', 'Run it in the foreground.');
}

async function firstLine(stream: AsyncIterable<Buffer>): Promise<string> {
  async function* untilNewline(): AsyncGenerator<Buffer> {
    for await (const chunk of stream) {
      yield chunk;
      if (chunk.includes('\n')) return;
    }
  }
  return text(untilNewline());
}
