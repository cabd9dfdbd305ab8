import { homedir } from 'node:os';
import { join } from 'node:path';
import { readText } from '../../common/files.js';
import type { Env } from '../../config/setting.js';

/** Where a cloud's own tools keep a login without being told. */
export interface CloudLogin {
  folder: string;
  /** The files in it that can name further files and programs. */
  settings: string[];
  /** Where a refreshed token is saved. */
  writable: string[];
  /** What in there the cloud's tools would run or obey. */
  protected: string[];
}

interface Cloud extends CloudLogin {
  /** Matches the name of a variable, a provider or a program that uses this cloud. */
  usedBy: RegExp;
  folderVariable?: string;
}

const CLOUDS: Cloud[] = [
  {
    usedBy: /(?:^|_)aws|bedrock|_USE_MANTLE/i,
    folder: '.aws',
    settings: ['config', 'credentials'],
    writable: ['sso/cache', 'login/cache', 'cli/cache'],
    protected: [],
  },
  {
    usedBy: /(?:^|_)GOOGLE_|CLOUDSDK_|vertex|gcloud/i,
    folder: '.config/gcloud',
    folderVariable: 'CLOUDSDK_CONFIG',
    settings: ['application_default_credentials.json'],
    writable: ['.'],
    protected: ['application_default_credentials.json', 'active_config', 'configurations', 'virtenv'],
  },
  {
    usedBy: /azure|_USE_FOUNDRY|^az$/i,
    folder: '.azure',
    folderVariable: 'AZURE_CONFIG_DIR',
    settings: [],
    writable: ['.'],
    protected: ['config', 'cliextensions', 'bin'],
  },
];

/** The logins, with absolute paths, of the clouds that any of `names` points to. */
export function cloudLogins(names: readonly string[], env: Env): CloudLogin[] {
  return CLOUDS.filter(({ usedBy }) => names.some((name) => usedBy.test(name))).map((cloud) => {
    const folder = env[cloud.folderVariable ?? ''] || join(homedir(), cloud.folder);
    const inside = (entries: string[]): string[] => entries.map((entry) => join(folder, entry));
    return {
      folder,
      settings: inside(cloud.settings),
      writable: inside(cloud.writable),
      protected: inside(cloud.protected),
    };
  });
}

/** The command by which an AWS profile gets its credentials, if it has one. */
export function awsCredentialProcess(env: Env, profile: string = env.AWS_PROFILE || 'default'): string | undefined {
  const sections = (readText(env.AWS_CONFIG_FILE || join(homedir(), '.aws/config')) ?? '').split(/^\s*\[/m);
  const section = sections.find((each) => /^(?:profile\s+)?(.*?)\s*\]/.exec(each)?.[1] === profile);
  return /^\s*credential_process\s*=\s*(.*\S)/m.exec(section ?? '')?.[1];
}
