// Each of these modules is imported in one place, for the reason that loaders.ts gives.
export const loadAnthropic = (): Promise<typeof import('./anthropic.js')> => import('./anthropic.js');
export const loadOllama = (): Promise<typeof import('./ollama.js')> => import('./ollama.js');
export const loadOpenAi = (): Promise<typeof import('./openai.js')> => import('./openai.js');
