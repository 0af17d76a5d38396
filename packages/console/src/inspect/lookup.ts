import { transactionIdOf } from '#core';
import sql from 'sql-template-tag';
import { maxLiveRows } from './counts.js';
import { readItems } from './items.js';
import { type Ledger, upTo } from './ledger.js';
import type { Item, Reveal } from './types.js';

const maxMatches = 100;
const uuid = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.\d+)*$/;
const branchId = /^[a-z0-9][a-z0-9_.-]*:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.\d+)*$/;

/** An id as it is pasted from a log line or a sentence. */
export function cleanId(typed: string): string {
  const id = typed.replace(/^[\s"'`]+|[\s"'`,.;]+$/g, '');
  return uuid.test(id.toLowerCase()) || branchId.test(id.toLowerCase()) ? id.toLowerCase() : id;
}

export function transactionNamedBy(id: string): string | undefined {
  return branchId.test(id) ? transactionIdOf(id) : undefined;
}

/** The row with this id. A message's or a call's id finds its rows too, and so does a branch's without its initiator. */
export async function findById(ledger: Ledger, id: string, reveal: Reveal = {}): Promise<Item[]> {
  if (!/^[ -~]{1,200}$/.test(id)) return [];
  const ids = [id];
  if (ledger.kind === 'outbox') {
    const copies = ledger.idsBetween(`${id}:`, `${id};`);
    ids.push(...(await ledger.ids(sql`SELECT id FROM ${ledger.byId} WHERE ${copies} ${upTo(maxMatches)}`)));
  } else if (ledger.kind === 'call') {
    if (uuid.test(id)) ids.push(...(await rowsOfCall(ledger, id)));
  } else if (ledger.kind === 'inbox' || uuid.test(id)) {
    ids.push(...(await ledger.prefixes()).map((prefix) => prefix + id));
  }
  return readItems(ledger, ids, reveal);
}

/** No index has a call's own id, so only unfinished calls are searched. */
async function rowsOfCall(ledger: Ledger, callId: string): Promise<string[]> {
  const inEach = ledger.layout.live.map(async (set) =>
    ledger.ids(sql`
      SELECT id FROM (SELECT id, call_id FROM ${await ledger.live(set)} ${upTo(maxLiveRows)}) t
      WHERE ${ledger.table.is('call_id', callId)}`),
  );
  return [...new Set((await Promise.all(inEach)).flat())];
}
