// No index has a row's state, because every transaction would pay for it. But ids are in order of time, so an index
// counts each bucket exactly, and a bounded number of rows is read to see how they ended.
import sql, { empty, raw, type Sql } from 'sql-template-tag';
import { sum } from './counts.js';
import { type Ledger, upTo, uuidAt } from './ledger.js';
import type { Bucket, Outcomes } from './types.js';

const maxRowsRead = 20_000;
const minSample = 100;
const uuidLength = 36;

/** One initiator's ids in one service's log. */
interface Run {
  readonly ledger: Ledger;
  readonly prefix: string;
  readonly only: Sql;
}

export async function readOutcomes(ledgers: Ledger[], now: number, spanMs: number, count: number): Promise<Outcomes> {
  const widthMs = Math.ceil(spanMs / count);
  const start = now + 1 - widthMs * count;
  const buckets = Array.from({ length: count }, (_, index): Bucket => {
    const from = start + index * widthMs;
    return { from, to: from + widthMs, confirmed: 0, cancelled: 0, unfinished: 0, estimated: false };
  });
  const { unit, runs } = await findRuns(ledgers);
  const share = Math.ceil(maxRowsRead / runs.length);
  await Promise.all(
    runs.map(async (run) => {
      const rows = await run.ledger.countUpTo(sql`${run.ledger.byId} WHERE ${between(run, start, now + 1)}`, share);
      if (rows === 0) return;
      const sample = rows < share ? share : Math.max(minSample, Math.ceil(share / count));
      await Promise.all(buckets.map((bucket) => tally(run, bucket, sample)));
    }),
  );
  return { unit, buckets };
}

async function findRuns(ledgers: Ledger[]): Promise<{ unit: Outcomes['unit']; runs: Run[] }> {
  const inEach = ledgers.map(async (ledger) => (await ledger.prefixes()).map((prefix) => ({ ledger, prefix })));
  const all = (await Promise.all(inEach)).flat();
  const roots = all
    .filter(({ ledger, prefix }) => prefix === `${ledger.service}:`)
    .map((run) => ({ ...run, only: sql`AND ${isRoot(run.ledger)}` }));
  if (roots.length > 0 || all.length === 0) return { unit: 'transactions', runs: roots };
  return { unit: 'branches', runs: all.map((run) => ({ ...run, only: empty })) };
}

/** Among the ids that begin with the service's own name. */
export function isRoot({ service }: Ledger): Sql {
  return raw(`LENGTH(id) = ${service.length + 1 + uuidLength}`);
}

function between({ ledger, prefix }: Run, from: number, to: number): Sql {
  return ledger.idsBetween(prefix + uuidAt(from), prefix + uuidAt(to));
}

async function tally(run: Run, bucket: Bucket, sample: number): Promise<void> {
  const { ledger, only } = run;
  const where = sql`${between(run, bucket.from, bucket.to)} ${only}`;
  const groups = await ledger.select(sql`
    SELECT state, COUNT(*) AS n FROM (SELECT state FROM ${ledger.byId} WHERE ${where} ORDER BY id ${upTo(sample)}) t
    GROUP BY state`);
  const seen = sum(groups.map((group) => Number(group['n'])));
  if (seen === 0) return;
  const total = seen < sample ? seen : Math.max(seen, await countAll(ledger, where));
  const scaled = (state: string): number =>
    Math.floor((Number(groups.find((group) => String(group['state']) === state)?.['n'] ?? 0) * total) / seen);
  const unfinished = sum(ledger.layout.unfinished.map(scaled));
  bucket.unfinished += unfinished;
  bucket.cancelled += scaled('cancelled');
  bucket.confirmed += total - unfinished - scaled('cancelled');
  bucket.estimated ||= total > seen;
}

/**
 * MySQL's primary key is the table itself, and too wide to count. But its other indexes end in the id and keep their
 * nulls: a finished row is not due, and an unfinished one is not to be pruned. Only a late try within its retention is both.
 */
async function countAll(ledger: Ledger, where: Sql): Promise<number> {
  const { table } = ledger;
  const sources =
    table.dialect.name === 'mysql'
      ? ['due', 'prune'].map((index) => sql`${table.indexed(index)} WHERE ${raw(index)}_at IS NULL AND ${where}`)
      : [sql`${table.name} WHERE ${where}`];
  const counts = await Promise.all(sources.map((source) => ledger.select(sql`SELECT COUNT(*) AS n FROM ${source}`)));
  return sum(counts.map(([row]) => Number(row?.['n'])));
}
