import type { Declaration } from '../../config/declared-agents.js';
import { expandLeadingHome } from '../../config/home-variables.js';
import type { Agent } from '../agent.js';

/** The row of an agent that the user declared. */
export function declaredAgent(declaration: Declaration): Agent {
  const { name, command } = declaration;
  const [program = name] = command;
  return {
    name,
    title: name,
    declared: true,
    declaration,
    program: expandLeadingHome(program),
    // The hub knows neither command, so its hints name the program.
    install: program,
    login: program,
    apiKeys: [],
    load: async () => ({ driver: (await import('./driver.js')).createDriver(declaration) }),
  };
}
