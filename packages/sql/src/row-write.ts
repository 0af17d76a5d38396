import type { Run } from './driver.js';
import type { Columns, Table } from './table.js';

export type Cell = string | number | null;

/** An insert or a compare-and-set, as data, so that it can be made by itself or in one statement with others. */
export interface RowWrite {
  readonly table: Table;
  readonly id: string;
  /** The version that the row must have. Undefined for an insert. */
  readonly version: number | undefined;
  readonly cells: Readonly<Record<string, Cell>>;
  /** Times, as durations from the database's now. */
  readonly delays: Readonly<Record<string, number | null>>;
  /** An insert that is made later than this, by the database, must not commit. */
  readonly notAfter?: number | undefined;
  /** Gets the database's time at an insert. */
  readonly onInsert?: (now: number) => void;
}

/** Someone else took a key or wrote the row first, or an insert came after its time. */
export type Unmade = 'beaten' | 'late';

/** Nothing has committed, and the transaction must not. */
export class UnmadeError extends Error {
  constructor(readonly why: Unmade) {
    super(`A write to the log was ${why}.`);
  }
}

/** False if it was beaten. */
export async function writeRow(run: Run, write: RowWrite): Promise<boolean> {
  const { table, id, version } = write;
  if (version !== undefined) return table.update(run, id, version, columnsOf(write));
  const now = await table.insert(run, columnsOf(write));
  if (now !== undefined) noteInsert(write, now);
  return now !== undefined;
}

export function noteInsert({ notAfter = Infinity, onInsert }: RowWrite, now: number): void {
  if (now > notAfter) throw new UnmadeError('late');
  onInsert?.(now);
}

export function columnsOf({ table, cells, delays }: RowWrite): Columns {
  const columns: Columns = { ...cells };
  for (const name in delays) columns[name] = table.fromNow(delays[name] as number | null);
  return columns;
}
