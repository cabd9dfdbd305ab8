/** A name by which a CLI leaves the choice of model open. */
const NO_MODEL = /^(?:auto\b.*|default)$/i;

/** A member that has answered. */
export interface Voice {
  member: string;
  model?: string;
}

/** One warning for each model that several members turned out to be. */
export function sameModelWarnings(voices: readonly Voice[]): string[] {
  const groups = new Map<string, Voice[]>();
  for (const voice of voices) groups.set(identityOf(voice), [...(groups.get(identityOf(voice)) ?? []), voice]);
  return [...groups.values()]
    .filter(({ length }) => length > 1)
    .map((group) => {
      const names = new Intl.ListFormat('en-GB').format(group.map(({ member }) => member));
      const model = group[0]?.model === undefined ? '' : ` (${group[0].model})`;
      return `${names} are the same model${model}, so count their answers as one opinion.`;
    });
}

/** Whether the model that a CLI reports is not the one that it was asked for. */
export function isOtherModel(asked: string, reported: string): boolean {
  if (NO_MODEL.test(asked)) return false;
  return identityOf({ member: '', model: asked }) !== identityOf({ member: '', model: reported });
}

/** Gateways and clouds add a maker, a region, a date or a revision to a model's name, and differ in its punctuation. */
function identityOf({ member, model }: Voice): string {
  // A member that is named twice is the same model, whichever that is.
  if (model === undefined || NO_MODEL.test(model)) return `member ${member.replace(/ #\d+$/, '')}`;
  return model
    .toLowerCase()
    .replace(/^.*\/|^(?:[a-z-]+\.)?(?:anthropic|openai|google)\./, '')
    .replace(/\[\w+\]$|-v\d+:\d+$|:(?:free|nitro|floor|online)$/, '')
    .replace(/[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest)$/, '')
    .replace(/[._]/g, '-');
}
