import { powerShellPlatform } from './powershell.js';
import { procPlatform } from './proc.js';
import { psPlatform } from './ps.js';
import type { Platform } from './types.js';

export const platform: Platform =
  process.platform === 'linux' ? procPlatform : process.platform === 'win32' ? powerShellPlatform : psPlatform;
