import { storeKey } from '#core';
import { everyLane, type Row, type SqlDatabase, type SqlStore, type Table } from '#sql';
import sql, { raw, type Sql } from 'sql-template-tag';
import { type Layout, layouts, type LiveSet } from './layouts.js';
import type { Kind, Source } from './types.js';

/** Of services in a database, and of initiators or consumers in a service. */
const maxNames = 1000;

/** One service's rows of one kind, in one database. */
export class Ledger {
  readonly layout: Layout;
  readonly table: Table;

  constructor(
    readonly store: SqlStore,
    readonly kind: Kind,
    readonly service: string,
  ) {
    this.layout = layouts[kind];
    this.table = store.table(this.layout.table, service);
  }

  /** The table, to be read by its primary key. */
  get byId(): Sql {
    return this.table.dialect.updateByKey(this.table.name);
  }

  async select(query: Sql): Promise<Row[]> {
    return (await this.table.within(undefined, (run) => run(query))).rows;
  }

  async ids(query: Sql): Promise<string[]> {
    return (await this.select(query)).map((row) => String(row['id']));
  }

  /** How many rows `source` has, up to `limit`. */
  async countUpTo(source: Sql, limit: number): Promise<number> {
    const [row] = await this.select(sql`SELECT COUNT(*) AS n FROM (SELECT 1 AS one FROM ${source} ${upTo(limit)}) t`);
    return Number(row?.['n']);
  }

  /** What follows FROM to read a live set. */
  async live({ index, column, byLane }: LiveSet): Promise<Sql> {
    const { table } = this;
    const source = sql`${table.indexed(index)} WHERE ${table.mine} AND ${raw(column)} IS NOT NULL`;
    // MySQL's indexes keep the finished rows too, and it can skip those only within a lane that is named.
    if (!byLane || table.dialect.name !== 'mysql') return source;
    return sql`${source} AND ${table.oneOf('handler', await everyLane(table))}`;
  }

  idsBetween(from: string, before: string): Sql {
    const { table } = this;
    return sql`${table.mine} AND id >= ${table.bind(from)} AND id < ${table.bind(before)}`;
  }

  /** What ids have before the part that is in order of time: an initiator, or a consumer. One step for each. */
  async prefixes(): Promise<string[]> {
    if (this.kind === 'outbox' || this.kind === 'call') return [''];
    const prefixes: string[] = [];
    for (let from = ''; prefixes.length < maxNames; from = `${prefixes.at(-1)}~`) {
      const [id] = await this.ids(
        sql`SELECT id FROM ${this.byId} WHERE ${this.idsBetween(from, '~')} ORDER BY id LIMIT 1`,
      );
      if (id === undefined) break;
      prefixes.push(this.prefixOf(id));
    }
    return prefixes;
  }

  prefixOf(id: string): string {
    if (this.kind === 'branch') return id.slice(0, id.indexOf(':') + 1);
    return this.kind === 'inbox' ? id.slice(0, id.search(/[:.]/) + 1) : '';
  }
}

/** Written out, because a planner that cannot see the limit may choose to read everything. */
export function upTo(limit: number): Sql {
  return raw(`LIMIT ${Math.floor(limit)}`);
}

export function storeOf({ database }: Source): SqlStore {
  return (database as SqlDatabase)[storeKey];
}

/** The services that have rows of this kind, found by one step along the primary key for each. */
export async function findLedgers(sources: readonly Source[], kind: Kind, only?: string): Promise<Ledger[]> {
  const inEach = [...new Set(sources.map(storeOf))].map(async (store) => {
    const ledgers: Ledger[] = [];
    for (let last = new Ledger(store, kind, ''); ledgers.length < maxNames; ledgers.push(last)) {
      const [row] = await last.select(sql`
        SELECT service FROM ${last.byId} WHERE service > ${last.table.bind(last.service)} ORDER BY service LIMIT 1`);
      if (!row) break;
      last = new Ledger(store, kind, String(row['service']));
    }
    return ledgers;
  });
  return (await Promise.all(inEach)).flat().filter(({ service }) => only === undefined || service === only);
}

/** Every log of branches that was given: found by its rows, or named with its database. */
export async function branchLedgers(sources: readonly Source[]): Promise<Ledger[]> {
  const ledgers = await findLedgers(sources, 'branch');
  for (const source of sources) {
    const [store, service] = [storeOf(source), source.service];
    const isKnown = ledgers.some((ledger) => ledger.store === store && ledger.service === service);
    if (service !== undefined && !isKnown) ledgers.push(new Ledger(store, 'branch', service));
  }
  return ledgers;
}

/** The start of the UUIDs that were made at this time. */
export function uuidAt(time: number): string {
  const hex = Math.max(0, Math.floor(time)).toString(16).padStart(12, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}`;
}
