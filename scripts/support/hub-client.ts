import { devNull } from 'node:os';
import { Client, type CallToolResult, type Progress } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { JsonObject } from '../../src/common/json.js';
import type { Env } from '../../src/config/setting.js';
import { entryPath } from '../../src/package.js';

const CALL_TIMEOUT_MS = 3_600_000;

export interface HubOptions {
  /** `legacy`, the default, opens with `initialize`; `modern` negotiates protocol 2026-07-28. */
  era?: 'legacy' | 'modern';
  cwd?: string;
  /** The `index.js` of another build. */
  entry?: string;
  /** The name that the client gives the hub. */
  clientName?: string;
  /** Lets the hub read the package's `.env`, which holds a developer's own settings. */
  readsEnvFile?: boolean;
  /** Another file to read in its place. */
  envFile?: string;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface HubClient {
  client: Client;
  pid: number;
  /** The JSON in the result's text block. */
  call(tool: string, args?: JsonObject, options?: CallOptions): Promise<unknown>;
  callRaw(tool: string, args?: JsonObject, options?: CallOptions): Promise<CallToolResult>;
  stderr(): string;
  close(): Promise<void>;
}

/** Starts the built hub as a host does, and connects over stdio. An undefined variable is left unset. */
export async function connectHub(env: Env, options: HubOptions = {}): Promise<HubClient> {
  const { era, cwd, entry = entryPath('index'), clientName, readsEnvFile, envFile = devNull } = options;
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [entry, ...(readsEnvFile ? [] : [`--env-file=${envFile}`])],
    // The transport adds these from the caller's environment unless they are named.
    env: { LOGNAME: undefined, SHELL: undefined, TERM: undefined, USER: undefined, ...env } as unknown as Record<
      string,
      string
    >,
    stderr: 'pipe',
    cwd,
  });
  const stderr: Buffer[] = [];
  transport.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
  const client = new Client(
    { name: clientName ?? 'scripted-host', version: '1.0.0' },
    era === 'modern' ? { versionNegotiation: { mode: 'auto' } } : {},
  );
  await client.connect(transport);
  if (transport.pid === null) throw new Error('The hub exited at once.');

  const callRaw: HubClient['callRaw'] = (name, args = {}, { signal, onProgress } = {}) =>
    client.callTool({ name, arguments: args }, { signal, onprogress: onProgress, timeout: CALL_TIMEOUT_MS });
  return {
    client,
    pid: transport.pid,
    callRaw,
    async call(tool, args, options) {
      const [block] = (await callRaw(tool, args, options)).content;
      const text = block?.type === 'text' ? block.text : '';
      try {
        return JSON.parse(text) as unknown;
      } catch (cause) {
        throw new Error(`${tool} did not answer in JSON: ${text}`, { cause });
      }
    },
    stderr: () => Buffer.concat(stderr).toString(),
    close: () => client.close(),
  };
}
