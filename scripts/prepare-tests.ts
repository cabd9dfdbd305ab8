// Builds the hub and installs the pinned CLIs ahead of the tests, for a user who may not be able to fetch them.
import { prepare } from './support/prepare.js';
import { runScript } from './support/run-script.js';

await runScript(prepare);
