export interface Check {
  name: string;
  /** `warn` leaves the hub usable. `fail` makes the command exit 1. */
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  /** Present unless the status is `ok`. */
  fix?: string;
  /** It is about an agent that is not installed, which nobody needs to mend. */
  absent?: true;
  /** It passed as it does for nearly everyone, so the terminal shows it only with `--verbose`. */
  routine?: true;
}

export function ok(name: string, detail: string): Check {
  return { name, status: 'ok', detail };
}

export function routine(name: string, detail: string): Check {
  return { ...ok(name, detail), routine: true };
}

export function warn(name: string, detail: string, fix: string): Check {
  return { name, status: 'warn', detail, fix };
}

export function fail(name: string, detail: string, fix: string): Check {
  return { name, status: 'fail', detail, fix };
}
