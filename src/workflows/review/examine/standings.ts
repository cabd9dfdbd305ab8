// From the examiners' verdicts to each finding's standing. It needs no I/O, so a journal gives the same result.
import { byImportance, bySeverity } from '../merge.js';
import { STANDINGS } from '../terms.js';
import type { ExaminerStep, Finding, FindingsStep, FindingWithCode, Remark, Verdict } from '../types.js';

interface Opinion extends Verdict {
  member: string;
}

type Recheck = FindingsStep['rechecks'][number];
type Judgement = Pick<Finding, 'standing' | 'examinedBy' | 'reason' | 'ground'>;

/** Nobody judges a finding that it alone made, unless there is nobody else. Anybody may say that an earlier one is fixed. */
export function mayJudge(member: string, { id, foundBy }: Finding, { examiners, rechecks }: FindingsStep): boolean {
  const madeItAlone = foundBy.length === 1 && foundBy[0] === member;
  return !madeItAlone || examiners.length === 1 || rechecks.some((recheck) => recheck.id === id);
}

/** The findings with their standings, duplicates joined, and apart from them the earlier ones that were shown to be fixed. */
export function applyVerdicts(
  step: FindingsStep,
  examinations: ExaminerStep[],
): Record<'findings' | 'fixed', FindingWithCode[]> {
  const opinions = examinations.flatMap(({ examiner: { member }, verdicts }) =>
    verdicts.map((verdict) => ({ ...verdict, member })),
  );
  const rechecks = new Map(step.rechecks.map((recheck) => [recheck.id, recheck]));
  const judged = step.findings.map((finding) => {
    const own = opinions.filter(
      ({ id, standing, member }) => id === finding.id && standing && mayJudge(member, finding, step),
    );
    // Examiners who made the finding themselves count only if nobody else judged it.
    const independent = own.filter(({ member }) => rechecks.has(finding.id) || !finding.foundBy.includes(member));
    return { ...finding, ...standingFrom(independent.length > 0 ? independent : own, rechecks.get(finding.id)) };
  });

  const groups = duplicateGroups(judged, opinions);
  const showsFix = ({ id }: Finding): boolean =>
    rechecks.has(id) &&
    opinions.some((opinion) => opinion.id === id && refutes(opinion, rechecks.get(id)) && !opinion.isOldGround);
  const isFixed = (group: Finding[]): boolean =>
    group.every((finding) => finding.standing === 'refuted' && showsFix(finding));
  const isRecheck = ({ id }: Finding): boolean => rechecks.has(id);
  return {
    findings: groups
      .filter((group) => !isFixed(group))
      .map((group) => joinDuplicates(group, isRecheck))
      .sort(byStanding),
    fixed: groups.filter(isFixed).flat(),
  };
}

/** Refuted findings come last. */
export function byStanding(a: Finding, b: Finding): number {
  return (
    Number(a.standing === 'refuted') - Number(b.standing === 'refuted') ||
    bySeverity(a, b) ||
    strength(a) - strength(b) ||
    byImportance(a, b)
  );
}

function strength({ standing }: Finding): number {
  return STANDINGS.indexOf(standing);
}

/** A file that is gone leaves nothing to quote. */
function refutes({ standing, ground }: Opinion, recheck?: Recheck): boolean {
  return standing === 'refuted' && (ground !== undefined || recheck?.isFileGone === true);
}

function standingFrom(opinions: Opinion[], recheck?: Recheck): Partial<Judgement> {
  const [first] = opinions;
  if (!first) return {};
  const examinedBy = opinions.map(({ member }) => member);
  const confirming = opinions.find(({ standing }) => standing === 'confirmed');
  const refutations = opinions.filter((opinion) => refutes(opinion, recheck));
  const refuting = refutations.find(({ isOldGround }) => !isOldGround) ?? refutations[0];
  if (refuting?.isOldGround && recheck?.wasProven) {
    const reason = `A test proved it, and neither its code nor the code that ${refuting.member} quotes has changed since. It said: ${refuting.reason}`;
    return { standing: confirming ? 'confirmed' : 'uncertain', examinedBy, reason };
  }
  if (confirming && refuting) {
    const reason = `The examiners disagree. ${confirming.member}: ${confirming.reason} ${refuting.member}: ${refuting.reason}`;
    return { standing: 'uncertain', examinedBy, reason, ground: refuting.ground };
  }
  if (refuting) return { standing: 'refuted', examinedBy, reason: refuting.reason, ground: refuting.ground };
  if (confirming) return { standing: 'confirmed', examinedBy, reason: confirming.reason };
  const { member, groundless, reason } = first;
  const disbelief = groundless ? `${member} would refute it, but ${groundless}. It said: ` : '';
  return { standing: 'uncertain', examinedBy, reason: disbelief + reason };
}

function duplicateGroups(findings: FindingWithCode[], opinions: Opinion[]): FindingWithCode[][] {
  const groups = new Map(findings.map((finding) => [finding.id, [finding]]));
  for (const { id, sameAs = '' } of opinions) {
    const [one, other] = [groups.get(id), groups.get(sameAs)];
    if (!one || !other || one === other) continue;
    const both = [...one, ...other];
    for (const finding of both) groups.set(finding.id, both);
  }
  return [...new Set(groups.values())];
}

/** The place and the words are those of the strongest, and everybody's own words stay. An earlier id outlives a new one. */
function joinDuplicates(group: FindingWithCode[], isRecheck: (finding: Finding) => boolean): FindingWithCode {
  const [lead, ...others] = group.toSorted(
    (a, b) => strength(a) - strength(b) || Number(isRecheck(a)) - Number(isRecheck(b)) || byImportance(a, b),
  ) as [FindingWithCode, ...FindingWithCode[]];
  if (others.length === 0) return lead;
  const remarks = others.flatMap(
    ({ foundBy: [member = ''], severity, title, detail, line, citation, file, alsoSaid = [] }): Remark[] =>
      [{ member, severity, title, detail, line, citation }, ...alsoSaid].map((remark) =>
        file === lead.file ? remark : { file, ...remark },
      ),
  );
  const { id, progress } = [lead, ...others].find((finding) => finding.progress === 'open') ?? lead;
  return {
    ...lead,
    id,
    progress,
    severity: (group.toSorted(bySeverity)[0] ?? lead).severity,
    foundBy: [...new Set([lead, ...others].flatMap(({ foundBy }) => foundBy))],
    alsoSaid: [...(lead.alsoSaid ?? []), ...remarks],
  };
}
