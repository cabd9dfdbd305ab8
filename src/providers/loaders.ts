// Node looks for a loaded module on disk again when another chunk imports it, and an upgrade may have removed it by
// then. So each of these modules is imported in one place.
export const loadAgentProvider = (): Promise<typeof import('./agent.js')> => import('./agent.js');
export const loadApiProvider = (): Promise<typeof import('./api.js')> => import('./api.js');
export const loadAnthropic = (): Promise<typeof import('./anthropic.js')> => import('./anthropic.js');
export const loadOllama = (): Promise<typeof import('./ollama.js')> => import('./ollama.js');
export const loadOpenAi = (): Promise<typeof import('./openai.js')> => import('./openai.js');
