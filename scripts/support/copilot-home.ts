import { join } from 'node:path';
import { writePrivateFile } from '../../src/common/files.js';
import type { JsonObject } from '../../src/common/json.js';
import { COPILOT_CACHE } from '../real-clis.js';

/** No sign-in, update check or telemetry, and the program that is unpacked already. */
export const OFFLINE_COPILOT = {
  COPILOT_OFFLINE: 'true',
  COPILOT_AUTO_UPDATE: 'false',
  COPILOT_PKG_CACHE_HOME: COPILOT_CACHE,
};

/** Makes the scripted model at `url` the model of Copilot CLI. */
export function configureCopilot(home: string, url: string, user: JsonObject = {}): void {
  const providers = [{ name: 'mock', type: 'openai', baseUrl: `${url}/copilot/v1`, apiKey: 'scripted' }];
  const models = [{ id: 'copilot-model', provider: 'mock' }];
  writePrivateFile(join(home, '.copilot', 'providers.json'), JSON.stringify({ providers, models }, null, 2));
  const settings = { model: 'mock/copilot-model', ...user };
  writePrivateFile(join(home, '.copilot', 'settings.json'), JSON.stringify(settings, null, 2));
}
