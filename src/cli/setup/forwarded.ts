import { join } from 'node:path';
import { openCodeFolders } from '../../agents/opencode/folders.js';
import { readText } from '../../common/files.js';
import { asObject, asString, type JsonObject } from '../../common/json.js';
import type { Hub } from '../../hub/hub.js';
import { RUN_MARKER } from '../../process/tree-members.js';
import { OPENCODE_FILE_NAMES } from './opencode.js';

// Some hosts start a server with a bare environment. These variables lead the CLIs to their logins and to the network.

/** Named whether or not they are set now, since a login or a VPN may set them later. */
export const USUAL_VARIABLES = [
  [RUN_MARKER, 'CODEX_HOME', 'CLAUDE_CONFIG_DIR', 'ANTHROPIC_CONFIG_DIR'],
  ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'OPENROUTER_API_KEY'],
  // Hubs share their runs and locks only if they find the same state folder.
  ['AGENT_CONFIG', 'AGENT_STATE_DIR', 'XDG_STATE_HOME', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_CACHE_HOME'],
  ['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX', 'CLAUDE_CODE_USE_FOUNDRY'],
  ['AWS_PROFILE', 'AWS_REGION', 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
  ['GOOGLE_APPLICATION_CREDENTIALS', 'GOOGLE_CLOUD_PROJECT', 'ANTHROPIC_VERTEX_PROJECT_ID', 'CLOUD_ML_REGION'],
  ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'],
  ['NODE_EXTRA_CA_CERTS', 'CODEX_CA_CERTIFICATE', 'SSL_CERT_FILE', 'SSL_CERT_DIR'],
  // The way to a keyring.
  ['DBUS_SESSION_BUS_ADDRESS', 'XDG_RUNTIME_DIR'],
].flat();

const NEEDED_IF_SET = [
  /^(?:AGENT|ADVISOR(?!_HTTP|_TRANSPORT)|DELEGATE|SECOND_OPINION)_/i,
  /^(?:OPENAI|ANTHROPIC|OPENROUTER|OLLAMA|OPENCODE|AWS|GOOGLE|GCLOUD|CLOUDSDK|VERTEX|AZURE|DATABRICKS|CLOUDFLARE)_/i,
  /_API_KEY$|^(?:HTTPS?|ALL|NO)_PROXY$|_CA_(?:BUNDLE|CERTS)$|^NODE_USE_(?:SYSTEM_CA|ENV_PROXY)$|^GIT_SSL_/i,
  // Not all of Claude Code's or Codex's: inside either, some describe the session that ran `setup`.
  /^CLAUDE_CODE_(?:USE_|SKIP_\w+_AUTH$|CLIENT_|OAUTH_(?!\w*DESCRIPTOR)|CERT_STORE$|PROXY_|API_KEY_HELPER_)/i,
  /^(?:CLAUDE_SECURESTORAGE_CONFIG_DIR|CODEX_(?:SQLITE_HOME|ACCESS_TOKEN)|GNUPGHOME|GNOME_KEYRING_CONTROL)$/i,
  /^(?:GEMINI_(?:MODEL|FORCE_\w+|CLI_(?:HOME|CUSTOM_HEADERS|SYSTEM_\w+_PATH))|CODE_ASSIST_\w+)$/i,
  /^(?:COPILOT_(?:(?:\w+_)?HOME|PROVIDERS?_\w+|GITHUB_TOKEN|MODEL|OFFLINE|GH_HOST|CUSTOM_INSTRUCTIONS_DIRS)|GH_(?:HOST|CONFIG_DIR))$/i,
  /^(?:PNPM_HOME|VOLTA_HOME|BUN_INSTALL|NVM_DIR|FNM_DIR|(?:MISE|ASDF)_\w*(?:DIR|FILE)|NPM_CONFIG_(?:REGISTRY|CAFILE))$/i,
];

/** Those of the user's present variables that the hub or a CLI needs, given Codex's config. Sorted. */
export function variablesInUse({ env, settings }: Hub, codexConfig: JsonObject = {}): string[] {
  const named = [...USUAL_VARIABLES, ...settings.passEnv, ...namedByCodex(codexConfig), ...namedByOpenCode(env)];
  const isNeeded = (name: string): boolean => named.includes(name) || NEEDED_IF_SET.some((kind) => kind.test(name));
  return Object.keys(env).filter(isNeeded).sort();
}

function namedByCodex(config: JsonObject): string[] {
  return Object.values(asObject(config.model_providers))
    .map(asObject)
    .flatMap((provider) => [provider.env_key, ...Object.values(asObject(provider.env_http_headers))])
    .flatMap((name) => asString(name) ?? []);
}

function namedByOpenCode(env: Hub['env']): string[] {
  const texts = OPENCODE_FILE_NAMES.map((name) => readText(join(openCodeFolders(env).config, name)) ?? '');
  return texts.flatMap((text) => [...text.matchAll(/\{env:(\w+)\}/g)].map(([, name = '']) => name));
}
