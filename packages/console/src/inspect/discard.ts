import type { Failure } from '#core';
import sql from 'sql-template-tag';
import { MendRefusedError } from './errors.js';
import type { Ledger } from './ledger.js';
import { keepMs } from './stand-ins.js';
import type { Item, Signature } from './types.js';

/** As `inbox.discard` does, with who and why in the same write. The row stays, so that a repeat is still dropped. */
export async function discardLetter({ table, byId }: Ledger, letter: Item, { by, reason }: Signature): Promise<void> {
  const { id, lastError } = letter;
  const cause = lastError ? ` (it had failed with ${lastError.code}: ${lastError.message})` : '';
  const note: Failure = { code: 'discarded', message: `By ${by}: ${reason}${cause}`, refusal: false };
  const done = { state: 'done', body: '', flag: null, prune_at: table.fromNow(keepMs) };
  const { rowCount } = await table.within(undefined, (run) =>
    run(sql`
      UPDATE ${byId} SET ${table.assignments({ ...done, last_error: JSON.stringify(note) })}
      WHERE ${table.mine} AND ${table.is('id', id)} AND flag IS NOT NULL`),
  );
  if (rowCount === 0) throw new MendRefusedError(`${id} is not a dead letter.`);
}
