// A row's place in a list is its id without the prefix, so that rows from all services merge in order of time.
import { keyHash } from '#sql';
import sql, { join, raw, type Sql } from 'sql-template-tag';
import { maxLiveRows } from './counts.js';
import { readItems } from './items.js';
import { type Ledger, upTo, uuidAt } from './ledger.js';
import { isRoot } from './outcomes.js';
import type { Filter, Item, Page } from './types.js';

/** How many rows one page may search where no index leads to the ones that match. */
const maxRowsSearched = 50_000;
const minRowsSearched = 2000;
const maxCallsSampled = 2000;

export interface Listing extends Filter {
  readonly limit: number;
  readonly after?: string;
  readonly now: number;
}

interface Found {
  readonly ledger: Ledger;
  readonly ids: string[];
  /** Places before this one were not searched. */
  readonly horizon?: string;
}

export async function listPage(ledgers: readonly Ledger[], listing: Listing): Promise<Page> {
  const found = (await Promise.all(ledgers.map((ledger) => find(ledger, listing, ledgers.length)))).flat();
  const horizon = found.map((each) => each.horizon ?? '').reduce((left, right) => (left > right ? left : right), '');
  const matches = found
    .flatMap(({ ledger, ids }) => ids.map((id) => ({ ledger, id, place: placeOf(ledger, id) })))
    .filter(({ place }) => place >= horizon && place < (listing.after ?? '~'))
    .sort((left, right) => Number(left.place < right.place) - Number(left.place > right.place));
  const last = matches[listing.limit - 1]?.place ?? '';
  const shown = matches.filter(({ place }) => place >= last);
  const read = new Map<Ledger, Map<string, Item>>();
  for (const ledger of ledgers) {
    const ids = shown.filter((match) => match.ledger === ledger).map(({ id }) => id);
    read.set(ledger, new Map((await readItems(ledger, ids)).map((item) => [item.id, item])));
  }
  return {
    items: shown.flatMap(({ ledger, id }) => read.get(ledger)?.get(id) ?? []),
    next: shown.length < matches.length ? last : horizon || null,
  };
}

function placeOf(ledger: Ledger, id: string): string {
  return id.slice(ledger.prefixOf(id).length);
}

async function find(ledger: Ledger, listing: Listing, ledgerCount: number): Promise<Found[]> {
  const matching = conditionOf(ledger, listing);
  const ids = (await findByKey(ledger, listing, matching)) ?? (await findLive(ledger, listing, matching));
  if (ids) return [{ ledger, ids }];
  const prefixes = listing.roots ? [`${ledger.service}:`] : await ledger.prefixes();
  const budget = Math.max(minRowsSearched, maxRowsSearched / ledgerCount / prefixes.length);
  return Promise.all(
    prefixes.map(async (prefix) => {
      // Finding where the budget ends costs as much as searching it, and most pages fill from the newest rows.
      const near = await scan(ledger, prefix, listing, matching, minRowsSearched);
      const isEnough = near.horizon === undefined || near.ids.length > listing.limit || budget === minRowsSearched;
      return isEnough ? near : scan(ledger, prefix, listing, matching, budget);
    }),
  );
}

function conditionOf(ledger: Ledger, listing: Listing): Sql {
  const { table, layout, kind, service } = ledger;
  const { state, stuck, handler, key, olderThanMs, newerThanMs, roots, now } = listing;
  const tests = [raw('1 = 1')];
  if (state !== undefined) tests.push(table.oneOf('state', state === 'unfinished' ? layout.unfinished : [state]));
  if (stuck) tests.push(raw('flag IS NOT NULL'));
  if (handler !== undefined) {
    // A consumer's lane is its name, a space and its topic.
    const ofConsumer = sql`handler > ${table.bind(`${handler} `)} AND handler < ${table.bind(`${handler}!`)}`;
    tests.push(
      kind === 'inbox' ? sql`(${table.is('handler', handler)} OR ${ofConsumer})` : table.is('handler', handler),
    );
  }
  if (key !== undefined) tests.push(table.is(layout.keyColumn, JSON.stringify(key)));
  if (olderThanMs !== undefined) tests.push(sql`created_at <= ${now - olderThanMs}`);
  if (newerThanMs !== undefined) tests.push(sql`created_at >= ${now - newerThanMs}`);
  if (roots) tests.push(isRoot(ledger), table.is(`SUBSTR(id, 1, ${service.length + 1})`, `${service}:`));
  return join(tests, ' AND ');
}

async function findByKey(ledger: Ledger, { key, handler }: Listing, matching: Sql): Promise<string[] | undefined> {
  const { table, kind } = ledger;
  if (key === undefined || kind === 'outbox' || kind === 'inbox') return undefined;
  const select = (source: Sql): Promise<string[]> =>
    ledger.ids(sql`SELECT id FROM ${source} AND ${matching} ${upTo(maxLiveRows)}`);
  if (kind === 'branch') {
    return select(sql`${table.indexed('key')} WHERE ${table.mine} AND ${table.is('key_hash', keyHash(key))}`);
  }
  const hashes = (handler ? [handler] : await callHandlers(ledger)).map((name) => keyHash(JSON.stringify([name, key])));
  const inEach = hashes.map((hash) => select(sql`${ledger.byId} WHERE ${ledger.idsBetween(hash, `${hash}/`)}`));
  return (await Promise.all(inEach)).flat();
}

/** A call's id is a hash of its method and key. So the first rows are a fair sample of methods; the live add the rare. */
async function callHandlers(ledger: Ledger): Promise<string[]> {
  const sources = [
    sql`${ledger.byId} WHERE ${ledger.table.mine}`,
    ...(await Promise.all(ledger.layout.live.map((set) => ledger.live(set)))),
  ];
  const inEach = sources.map((source) =>
    ledger.select(sql`SELECT DISTINCT handler FROM (SELECT handler FROM ${source} ${upTo(maxCallsSampled)}) t`),
  );
  return [...new Set((await Promise.all(inEach)).flat().map((row) => String(row['handler'])))];
}

/** Undefined if finished rows may match, or if the backlog is so long that a scan meets its rows soon enough. */
async function findLive(ledger: Ledger, { state, stuck }: Listing, matching: Sql): Promise<string[] | undefined> {
  const { live, unfinished } = ledger.layout;
  if (!stuck && state !== 'unfinished' && !unfinished.includes(state ?? '')) return undefined;
  const ids = new Set<string>();
  for (const set of stuck ? [live[0]] : live) {
    const source = await ledger.live(set);
    if ((await ledger.countUpTo(source, maxLiveRows)) === maxLiveRows) return undefined;
    for (const id of await ledger.ids(sql`SELECT id FROM ${source} AND ${matching}`)) ids.add(id);
  }
  return [...ids];
}

async function scan(ledger: Ledger, prefix: string, listing: Listing, matching: Sql, budget: number): Promise<Found> {
  const [from, before] = placesFor(ledger, listing).map((place) => prefix + place) as [string, string];
  const newest = (lowest: string): Sql => sql`SELECT id FROM ${ledger.byId} WHERE ${ledger.idsBetween(lowest, before)}`;
  const [floor] = await ledger.ids(sql`${newest(from)} ORDER BY id DESC LIMIT 1 OFFSET ${raw(budget.toFixed())}`);
  const ids = await ledger.ids(
    sql`${newest(floor ?? from)} AND ${matching} ORDER BY id DESC ${upTo(listing.limit + 1)}`,
  );
  return { ledger, ids, horizon: (ids[listing.limit] ?? floor)?.slice(prefix.length) };
}

/** A branch's row is created soon after the time in its id: this allows for long tries, and for clocks that differ. */
const slackMs = 3_600_000;

function placesFor({ kind }: Ledger, { after = '~', olderThanMs, newerThanMs, now }: Listing): [string, string] {
  if (kind !== 'branch') return ['', after];
  const before = olderThanMs === undefined ? '~' : uuidAt(now - olderThanMs + 1);
  return [newerThanMs === undefined ? '' : uuidAt(now - newerThanMs - slackMs), before < after ? before : after];
}
