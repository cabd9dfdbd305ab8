// How much of a project's instructions the hub passes on, and the warnings for what it leaves out.

export const MAX_FILE_KB = 256;
export const MAX_TOTAL_KB = 1024;
export const MAX_FILES = 100;
export const MAX_IMPORT_DEPTH = 5;
export const MAX_PATTERNS = 100;
const MAX_NAMED_FILES = 5;

const EXPLANATIONS = {
  file_size: `it passes on no file that is larger than ${MAX_FILE_KB} KB`,
  total_size: `it passes on at most ${MAX_TOTAL_KB} KB in all`,
  file_count: `it passes on at most ${MAX_FILES} files`,
  import_depth: `it follows imports only ${MAX_IMPORT_DEPTH} deep`,
  outside_roots: 'it passes on nothing that lies, or links to a file, outside the allowed roots',
  outside_own_folder: "a file of yours or your organisation's may import only from its own folder",
  secret: 'it passes on no file of secrets, and nothing from .git',
  denied: "the agent's own rules deny reading there",
  web_address: 'it fetches no address that a project names',
  pattern_count: `it expands at most ${MAX_PATTERNS} patterns`,
  braces: 'it does not expand {a,b} in a pattern',
  search_size: 'the search was too large to finish, so some matching files may be missing',
};

export type OmissionReason = keyof typeof EXPLANATIONS;

/** Instructions that the agent did not get. */
export interface Omission {
  /** A file as the project names it, and not where a link leads. Or else a pattern or an address. */
  name: string;
  reason: OmissionReason;
}

/** One warning for each reason, since a pattern can match thousands of files. */
export function omissionWarnings(omissions: Omission[]): string[] {
  return Object.entries(EXPLANATIONS).flatMap(([reason, explanation]) => {
    const names = omissions.filter((each) => each.reason === reason).map(({ name }) => name);
    if (names.length === 0) return [];
    const more = names.length > MAX_NAMED_FILES ? ` and ${names.length - MAX_NAMED_FILES} more` : '';
    const named = names.slice(0, MAX_NAMED_FILES).join(', ');
    return `The hub left out the instructions in ${named}${more}: ${explanation}.`;
  });
}
