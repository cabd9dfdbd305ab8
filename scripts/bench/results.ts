import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Stage } from '../support/stage.js';
import { limitRow, succeed, withHub, type Row } from './measure.js';

const ANSWER = 'The retry limit is set in long.py, on line 12, and is 3.';

/** What a short answer costs the host's context, with the real Codex. */
export function results(stage: Stage): Promise<Row[]> {
  const lines = Array.from({ length: 20_000 }, (_, line) => `value_${line} = "text ${line}"`);
  writeFileSync(join(stage.repo, 'long.py'), lines.join('\n'));
  return withHub(stage, {}, async (hub) => {
    const kilobytesAfter = async (reads: number): Promise<number> => {
      const steps = Array.from({ length: reads }, (_, index) => ({ shell: `sed -n ${index}01,+99p long.py` }));
      stage.model.play([...steps, { text: ANSWER }]);
      return JSON.stringify(await succeed(hub, 'codex_run', { cwd: stage.repo, prompt: 'hi' })).length / 1000;
    };
    return [
      limitRow('The result of a 56-character answer by Codex', await kilobytesAfter(0), 1, 'KB'),
      limitRow('The same after it read 20 ranges of a file', await kilobytesAfter(20), 6, 'KB'),
      limitRow('The same after 200', await kilobytesAfter(200), 40, 'KB'),
    ];
  });
}
