import sql, { raw } from 'sql-template-tag';
import { type Ledger, upTo } from './ledger.js';
import type { Count } from './types.js';

/** Of each live set. Each row counted is a lookup in the table. */
export const maxLiveRows = 10_000;

export async function countLive(ledger: Ledger): Promise<Count> {
  const { service, kind, layout } = ledger;
  const states: Record<string, number> = {};
  const flags: Record<string, number> = {};
  let oldestAt: number | null = null;
  let capped = false;
  for (const set of layout.live) {
    const groups = await ledger.select(sql`
      SELECT state, flag, counted, COUNT(*) AS n, MIN(created_at) AS oldest FROM (
        SELECT state, flag, created_at, CASE WHEN ${raw(set.only ?? '1 = 1')} THEN 1 ELSE 0 END AS counted
        FROM ${await ledger.live(set)} ${upTo(maxLiveRows)}
      ) t GROUP BY state, flag, counted`);
    capped ||= sum(groups.map((group) => Number(group['n']))) === maxLiveRows;
    for (const group of groups.filter(({ counted }) => Number(counted) === 1)) {
      const [state, flag, rows] = [String(group['state']), String(group['flag']), Number(group['n'])];
      if (group['flag'] !== null) flags[flag] = (flags[flag] ?? 0) + rows;
      if (!layout.unfinished.includes(state)) continue;
      states[state] = (states[state] ?? 0) + rows;
      oldestAt = Math.min(oldestAt ?? Infinity, Number(group['oldest']));
    }
  }
  const [unfinished, stuck] = [sum(Object.values(states)), sum(Object.values(flags))];
  return { service, kind, unfinished, stuck, states, flags, oldestAt, capped };
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
