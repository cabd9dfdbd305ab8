import { expect, test } from 'vitest';
import { declareQwen } from '../../scripts/support/declared-qwen.js';
import { AGENT_NAMES } from '../../src/agents/table.js';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';
import { answerOf, CONFIRMED, MATH, SIGN, standings } from '../workflows/review-bench.js';

test.skipIf(lacks('bubblewrap'))('all five real CLIs and a declared one review a change together', async () => {
  const bench = await createWorkbench();
  declareQwen(bench);
  const file = bench.write('math.js', MATH);
  const before = bench.treeHash(bench.repo);
  const read = new Set<string>();
  bench.model.play(({ agent, prompt, tools, toolResults }) => {
    if (toolResults.length === 0 && tools.length > 0 && !read.has(agent)) return { read: file };
    if (toolResults[0]?.includes('exports.ratio')) read.add(agent);
    return { text: answerOf({ finds: agent === 'qwen' ? [SIGN] : [], judges: { [SIGN.title]: CONFIRMED } }, prompt) };
  });

  const agents = [...AGENT_NAMES, 'qwen'];
  const review = await (await bench.startHub()).call('agent_review', { cwd: bench.repo, agents });

  expect(agents).toHaveLength(6);
  expect(review.reviewers).toMatchObject(
    agents.map((member) => ({ member, status: 'succeeded', model: expect.any(String) })),
  );
  expect(read).toEqual(new Set(agents));
  expect(standings(review)).toEqual(['Sum subtracts: confirmed']);
  expect(bench.treeHash(bench.repo)).toBe(before);
});
