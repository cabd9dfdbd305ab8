import { join } from 'node:path';
import { writePrivateFile } from '../../src/common/files.js';
import type { JsonObject } from '../../src/common/json.js';

/** Settings with no update check and no statistics. A fixed model saves the request by which "auto" picks one. */
export const QUIET_GEMINI: JsonObject = {
  model: { name: 'gemini-2.5-pro' },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
};

/** Makes the scripted model at `url` the model of Gemini CLI. By hand, it reads the `.env` only in a trusted folder. */
export function configureGemini(home: string, url: string, user: JsonObject = {}): void {
  const settings = { ...QUIET_GEMINI, security: { auth: { selectedType: 'gemini-api-key' } }, ...user };
  writePrivateFile(join(home, '.gemini', 'settings.json'), JSON.stringify(settings, null, 2));
  writePrivateFile(join(home, '.gemini', '.env'), `GOOGLE_GEMINI_BASE_URL=${url}/gemini\nGEMINI_API_KEY=scripted\n`);
}
