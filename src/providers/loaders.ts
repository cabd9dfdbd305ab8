// Node looks for a loaded module on disk again when another chunk imports it, and an upgrade may have removed it by
// then. So each of these modules is imported in one place.
export const loadAgentProvider = (): Promise<typeof import('./agent.js')> => import('./agent.js');
export const loadApiProvider = (): Promise<typeof import('./api.js')> => import('./api.js');
