import type { ReviewedCode } from '../citations/check.js';
import { withIds } from '../finding-ids.js';
import { bySeverity, groupFindings } from '../merge.js';
import type { CheckedFinding, Finding, FindingsStep, FindingWithCode, MergedWithCode } from '../types.js';
import type { Previous } from './previous.js';
import { relocate, type Relocated } from './relocate.js';

const CODE_CHANGED = 'Its code changed. Nobody examined whether that fixed it.';

interface Circumstances {
  code: ReviewedCode;
  /** The repository is as it was in the earlier review, so what was judged then still holds. */
  isSameTree: boolean;
  /** Somebody will examine the findings. */
  examines: boolean;
}

export interface Remembered extends Pick<FindingsStep, 'findings' | 'rechecks'> {
  fixed: Finding[];
  dismissed: Finding[];
}

/** Joins this review's findings with the earlier one's. An earlier finding never goes just because nobody made it again. */
export async function remember(
  present: MergedWithCode[],
  previous: Previous,
  { code, isSameTree, examines }: Circumstances,
): Promise<Remembered> {
  const earlier = await relocate([...previous.findings, ...previous.dismissed], code);
  const dismissedIds = new Set(previous.dismissed.map(({ id }) => id));
  const foundAgain = matchUp(present, earlier);
  for (const [each, again] of foundAgain) {
    // A dismissed nitpick must not hide a worse problem that merely stands on the same line.
    const isWorse = dismissedIds.has(each.finding.id) && bySeverity(again, each.finding) < 0;
    if (isWorse && matchUp([again], [{ ...each, isCodeGone: true }]).size === 0) foundAgain.delete(each);
  }
  const remembered: Remembered = { findings: [], rechecks: [], fixed: [], dismissed: [] };

  for (const each of earlier) {
    const { finding, isCodeGone, isFileGone } = each;
    const again = foundAgain.get(each);
    const { id, code: excerpt, progress, ...stored } = finding;
    const staysRefuted = finding.standing === 'refuted' && !again;
    const needsLook = examines && !isSameTree && !staysRefuted;
    if (dismissedIds.has(id)) remembered.dismissed.push({ id, ...stored });
    else if (!again && isCodeGone && !needsLook)
      remembered.fixed.push({ id, ...stored, proof: undefined, reason: CODE_CHANGED });
    else {
      const { standing, examinedBy, reason, ground, proof, unproven, ...words } = stored;
      const place = again ?? {
        ...words,
        code: excerpt,
        ...(isCodeGone && ({ citation: 'not_found', codeChanged: true } as const)),
      };
      // A proof is of the code on which it ran.
      const judgement = isSameTree
        ? { standing, examinedBy, reason, ground, proof, unproven }
        : { standing: standing === 'proven' ? 'confirmed' : standing, examinedBy, reason, ground };
      remembered.findings.push({
        id,
        ...place,
        ...(needsLook ? { standing: 'unexamined' } : judgement),
        progress: 'open',
      });
      if (needsLook && !again) remembered.rechecks.push({ id, isFileGone });
    }
  }
  const matched = new Set(foundAgain.values());
  const fresh = present.filter((finding) => !matched.has(finding));
  const named = withIds(
    fresh,
    earlier.map(({ finding }) => finding),
  );
  remembered.findings.push(
    ...named.map((finding): FindingWithCode => ({ ...finding, standing: 'unexamined', progress: 'new' })),
  );
  return remembered;
}

/** The earlier review counts as one more reviewer, so its findings match as any two reviewers' do. */
function matchUp(present: MergedWithCode[], earlier: Relocated[]): Map<Relocated, MergedWithCode> {
  const asOf = (member: string, finding: MergedWithCode): CheckedFinding => ({ ...finding, member });
  const now = new Map(present.map((finding) => [asOf('now', finding), finding]));
  // Where its code is gone, its old line may hold anything, so only its words can match.
  const then = new Map(
    earlier.map((each) => [asOf('then', { ...each.finding, ...(each.isCodeGone && { citation: 'not_found' }) }), each]),
  );
  return new Map(
    groupFindings([...now.keys(), ...then.keys()]).flatMap((group) => {
      const [before] = group.flatMap((entry) => then.get(entry) ?? []);
      const [after] = group.flatMap((entry) => now.get(entry) ?? []);
      return before && after ? [[before, after] as const] : [];
    }),
  );
}
