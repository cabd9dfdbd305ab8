import * as z from 'zod';
import { RunOutcome, UnfinishedOutcome } from '../records/outcomes.js';
import type { RunRequest } from '../runs/request.js';
import { compare } from './compare/workflow.js';
import { review } from './review/workflow.js';
import { solve } from './solve/workflow.js';
import type { Workflow } from './workflow.js';

/** A new workflow is a folder and a row here. */
const WORKFLOWS = [compare, review, solve] as const;

type Registered = (typeof WORKFLOWS)[number];

/** How a call ended, whatever it asked for. */
export const Outcome = z.union([RunOutcome, UnfinishedOutcome, ...WORKFLOWS.map(({ outcome }) => outcome)]);
export type Outcome = z.infer<typeof Outcome>;

/** What a front end can ask for: one run, or a workflow. */
export type Call = { kind: 'run'; request: RunRequest } | CallOf<Registered>;
type CallOf<Row> = Row extends Registered ? { kind: Row['kind']; request: z.infer<Row['request']> } : never;

/** A workflow whose outcome is one of the union. */
export type KnownWorkflow = Workflow<object, z.infer<Registered['outcome']>>;

/** Undefined for a kind that a later version of the hub recorded. */
export function findWorkflow(kind: string): KnownWorkflow | undefined {
  return WORKFLOWS.find((workflow) => workflow.kind === kind);
}
