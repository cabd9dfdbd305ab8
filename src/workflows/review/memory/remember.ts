import type { ReviewedCode } from '../citations/check.js';
import { checkGround } from '../examine/ground.js';
import { withIds } from '../finding-ids.js';
import { bySeverity, groupFindings } from '../merge.js';
import type { CheckedFinding, Finding, FindingsStep, FindingWithCode, MergedWithCode } from '../types.js';
import type { Previous } from './previous.js';
import { relocateFindings, type Relocated } from './relocate.js';

const CODE_CHANGED = 'Its code changed. Nobody examined whether that fixed it.';
/** A joined remark has no quote by which it could be followed, only its old line. */
const NEAR_LINES = 20;

interface Circumstances {
  code: ReviewedCode;
  /** The repository is as it was in the earlier review, so what was judged then still holds. */
  isSameTree: boolean;
  /** A file that is gone may live on under another name. */
  mayHaveRenames: boolean;
  /** The review is meant to examine. If nobody then can, the earlier findings stay open. */
  examines: boolean;
}

export interface Remembered extends Pick<FindingsStep, 'findings' | 'rechecks' | 'warnings'> {
  fixed: Finding[];
  dismissed: Finding[];
}

/** Joins this review's findings with the earlier one's. An earlier finding never goes just because nobody made it again. */
export async function remember(
  present: MergedWithCode[],
  previous: Previous,
  circumstances: Circumstances,
): Promise<Remembered> {
  const earlier = await relocateFindings([...previous.findings, ...previous.dismissed], circumstances.code);
  const [open, dismissed] = [earlier.slice(0, previous.findings.length), earlier.slice(previous.findings.length)];
  const foundAgain = matchUp(present, earlier);
  const taken = new Set(open.flatMap((each) => foundAgain.get(each) ?? []));
  const remembered: Remembered = { findings: [], rechecks: [], fixed: [], dismissed: [], warnings: [] };
  for (const each of open) await carryOver(each, foundAgain.get(each), circumstances, remembered);

  for (const each of dismissed) {
    const { code, progress, ...finding } = each.finding;
    const again = foundAgain.get(each);
    const inItsWords = present.filter((other) => !taken.has(other) && readsAlike(other, each.finding, other === again));
    // A dismissed nitpick must not hide a worse problem on its line, nor any other without a word.
    const onItsLine = again && !inItsWords.includes(again) && bySeverity(again, finding) >= 0 ? [again] : [];
    for (const other of [...inItsWords, ...onItsLine]) taken.add(other);
    for (const { title, detail, severity, line, citation, foundBy } of onItsLine) {
      finding.alsoSaid = [
        ...(finding.alsoSaid ?? []),
        { member: foundBy[0] ?? '', severity, title, detail, line, citation },
      ];
      remembered.warnings.push(
        `"${title}" quotes the code of the dismissed finding ${finding.id}, so it is listed with that one.`,
      );
    }
    remembered.dismissed.push(finding);
  }
  const fresh = withIds(
    present.filter((finding) => !taken.has(finding)),
    earlier.map(({ finding }) => finding),
  );
  remembered.findings.push(
    ...fresh.map((finding): FindingWithCode => ({ ...finding, standing: 'unexamined', progress: 'new' })),
  );
  return remembered;
}

async function carryOver(
  { finding, isCodeGone, isFileGone }: Relocated,
  again: MergedWithCode | undefined,
  { code, isSameTree, mayHaveRenames, examines }: Circumstances,
  { findings, fixed, rechecks }: Remembered,
): Promise<void> {
  const {
    id,
    code: excerpt,
    progress,
    standing,
    examinedBy,
    reason,
    ground,
    proof,
    unproven,
    proverFailed,
    ...words
  } = finding;
  const isRefuted = standing === 'refuted';
  if (!again && isCodeGone && !isSameTree && (!examines || isRefuted)) {
    fixed.push({ id, ...words, standing, reason: CODE_CHANGED });
    return;
  }
  const place = again ?? {
    ...words,
    code: excerpt,
    ...(isCodeGone && ({ citation: 'not_found', codeChanged: true } as const)),
  };
  const judgement = isSameTree
    ? { standing, examinedBy, reason, ground, proof, unproven, proverFailed }
    : await judgementAfterEdits(finding, code, { examines, isFoundAgain: again !== undefined });
  const carried: FindingWithCode = { id, ...place, standing: 'unexamined', ...judgement, progress: 'open' };
  findings.push(carried);
  const mayBeFixed = !again && !isRefuted && (!isSameTree || isCodeGone);
  if (examines && mayBeFixed && carried.standing === 'unexamined')
    rechecks.push({ id, isFileGone: isFileGone && !mayHaveRenames, wasProven: standing === 'proven' });
}

/** What still holds of an earlier judgement in an edited repository. A proof is only of the code on which it ran. */
async function judgementAfterEdits(
  finding: Finding,
  code: ReviewedCode,
  { examines, isFoundAgain }: { examines: boolean; isFoundAgain: boolean },
): Promise<Partial<Finding>> {
  const { standing, examinedBy, reason } = finding;
  // A refutation lasts only as long as its ground.
  const ground = finding.ground && (await checkGround(code, finding, finding.ground)).ground;
  const holds = standing === 'refuted' ? ground !== undefined && !(isFoundAgain && examines) : !examines;
  return holds ? { standing: standing === 'proven' ? 'confirmed' : standing, examinedBy, reason, ground } : {};
}

/** Whether `present` says in its words what `earlier`, or anybody who was joined with it, said. */
function readsAlike(present: MergedWithCode, earlier: Finding, isMatched: boolean): boolean {
  return [earlier, ...(earlier.alsoSaid ?? [])].some((remark) => {
    // The same words elsewhere are about another case of the same mistake.
    if (!isMatched && (remark === earlier || Math.abs((remark.line ?? 0) - (present.line ?? 0)) > NEAR_LINES))
      return false;
    const then = { ...earlier, ...remark, member: 'then', citation: 'not_found' } as const;
    return groupFindings([{ ...present, member: 'now' }, then]).length === 1;
  });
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
