import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { entryPath } from '../../src/package.js';
import { memoryMegabytes } from '../support/processes.js';
import type { Stage } from '../support/stage.js';
import { interleave, limitRow, median, ratioRow, runByHand, timed, withHub, type Row } from './measure.js';

const IDLE_MS = 1000;
const OPENING = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } },
  },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/list' },
];

export async function startup(stage: Stage): Promise<Row[]> {
  const memory: number[] = [];
  const { bare, hub } = await interleave(21, {
    bare: () => timed(() => runByHand(stage, process.execPath, ['-e', '0'])),
    hub: () => startAndList(stage, memory),
  });
  const { tools } = await withHub(stage, {}, ({ client }) => client.listTools());
  const listed = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const kilobytes = Buffer.byteLength(JSON.stringify(listed)) / 1000;
  return [
    ratioRow('Spawn to `tools/list`, over `node -e 0`', hub, bare, 5.5),
    limitRow('Idle memory', median(memory), 65, 'MB'),
    limitRow(`Names, descriptions and input schemas of all ${tools.length} tools`, kilobytes, 14, 'KB'),
  ];
}

async function startAndList(stage: Stage, memory: number[]): Promise<number> {
  const start = performance.now();
  const hub = spawn(process.execPath, [entryPath('index')], { env: stage.env, stdio: ['pipe', 'pipe', 'inherit'] });
  hub.stdin.write(OPENING.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''));
  for (let output = ''; !/"inputSchema".*\n/.test(output);) output += String(await once(hub.stdout, 'data'));
  const elapsed = performance.now() - start;

  await sleep(IDLE_MS);
  memory.push(memoryMegabytes(hub.pid ?? 0));
  hub.stdin.end();
  await once(hub, 'close');
  return elapsed;
}
