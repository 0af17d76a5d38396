import { InvalidOptionError, limits } from '#core';
import { countLive } from './counts.js';
import { discardLetter } from './discard.js';
import { MendRefusedError, NotFoundError } from './errors.js';
import { readItems } from './items.js';
import { branchLedgers, findLedgers, type Ledger, storeOf } from './ledger.js';
import { listPage } from './list.js';
import { cleanId, findById, transactionNamedBy } from './lookup.js';
import { readOutcomes } from './outcomes.js';
import { parseDiscard, parseList, parseOutcomes, parseResolve } from './queries.js';
import { resolveBranch } from './resolve.js';
import { retryBranch, retryRow, wakeAncestors } from './retry.js';
import { type Branch, Branches } from './tree.js';
import {
  type Counts,
  type Item,
  type Kind,
  kinds,
  type ListQuery,
  type Outcomes,
  type OutcomesQuery,
  type Page,
  type Ref,
  type ResolveRequest,
  type Reveal,
  type Signature,
  type Source,
  type Tree,
} from './types.js';

/** Each lost race is an attempt by a replica, and those back off. */
const maxRaces = 20;

interface Located {
  readonly ledger: Ledger;
  readonly item: Item;
}

/**
 * Reads and mends the logs of any number of services, while their replicas run. It runs no handler. Bad input is an
 * `InvalidOptionError`; mending also throws `NotFoundError` and `MendRefusedError`, and gives the row as it then is.
 */
export class Inspector {
  private readonly first: Source;

  constructor(private readonly sources: readonly Source[]) {
    if (!sources[0]) throw new InvalidOptionError('Give at least one database.');
    this.first = sources[0];
  }

  /** By the first database's clock. */
  now(): Promise<number> {
    return storeOf(this.first).now();
  }

  async counts(): Promise<Counts> {
    const counts = await Promise.all((await this.ledgers(kinds)).map(countLive));
    return { now: await this.now(), counts: counts.sort((left, right) => left.service.localeCompare(right.service)) };
  }

  async outcomes(query: OutcomesQuery = {}): Promise<Outcomes> {
    const { spanMs, buckets, service } = parseOutcomes(query);
    return readOutcomes(await this.ledgers(['branch'], service), await this.now(), spanMs, buckets);
  }

  async list(query: ListQuery = {}): Promise<Page> {
    const listing = parseList(query);
    return listPage(await this.ledgers([listing.kind], listing.service), { ...listing, now: await this.now() });
  }

  /** Rows of any kind with this id or message id, and roots and calls with this key. */
  async search(text: string, reveal: Reveal = {}): Promise<Item[]> {
    const found = await this.withId({ id: text }, reveal);
    const keys = [...new Set([text, text.trim()])].filter((key) => key !== '' && key.length <= limits.keyLength);
    const now = await this.now();
    for (const ledger of await this.ledgers(['branch', 'call'])) {
      for (const key of keys) {
        const { items } = await listPage([ledger], { key, limit: 50, now });
        const full = reveal.values
          ? await readItems(
              ledger,
              items.map(({ id }) => id),
              reveal,
            )
          : items;
        found.push(...full.map((item) => ({ ledger, item })));
      }
    }
    return found.map(({ item }) => item);
  }

  async item(ref: Ref, reveal: Reveal = {}): Promise<Item> {
    return (await this.locate(ref, reveal)).item;
  }

  /** The whole transaction of any of its branches. Undefined if no database has a row of it. */
  async tree(id: string, reveal: Reveal = {}): Promise<Tree | undefined> {
    const transactionId = transactionNamedBy(cleanId(id));
    if (!transactionId) return undefined;
    const branches = await Branches.read(await branchLedgers(this.sources), transactionId, reveal);
    return branches.isEmpty ? undefined : branches.toTree(await this.now());
  }

  /** Makes a row due, for a replica to take at its next tick. A branch in doubt is first given its root's decision. */
  async retry(ref: Ref): Promise<Item> {
    const { ledger, item } = await this.locate(ref);
    if (item.kind === 'branch') await retryBranch(...(await this.branchesOf(item)));
    else await retryRow(ledger, item);
    return this.reread({ ledger, item });
  }

  /** Records that a person has done what a branch's confirm or cancel would have, so that it never runs. */
  async resolve(request: ResolveRequest): Promise<Item> {
    const parsed = parseResolve(request);
    const located = await this.locate({ id: parsed.id, kind: 'branch' });
    const { id } = located.item;
    for (let races = 0; races < maxRaces; races++) {
      const [branches, branch] = await this.branchesOf(located.item);
      if (!(await resolveBranch(branches, branch, { ...parsed, id }, await this.now()))) continue;
      await wakeAncestors(branches, id);
      return this.reread(located);
    }
    throw new MendRefusedError(`${id} changed ${maxRaces} times while it was being resolved. Try again.`);
  }

  /** Gives a dead letter to its consumer again, as if it had just been sent. */
  async replay(ref: Ref): Promise<Item> {
    const { ledger, item } = await this.locate({ ...ref, kind: 'inbox' });
    if (await ledger.store.inbox(ledger.service).replay(item.id)) return this.reread({ ledger, item });
    throw new MendRefusedError(`${item.id} is not a dead letter.`);
  }

  /** Drops a dead letter for good. */
  async discard(ref: Ref, signature: Signature): Promise<Item> {
    const parsed = parseDiscard(signature);
    const located = await this.locate({ ...ref, kind: 'inbox' });
    await discardLetter(located.ledger, located.item, parsed);
    return this.reread(located);
  }

  private async ledgers(wanted: readonly Kind[], service?: string): Promise<Ledger[]> {
    return (await Promise.all(wanted.map((kind) => findLedgers(this.sources, kind, service)))).flat();
  }

  private async withId({ id, kind, service }: Ref, reveal: Reveal): Promise<Located[]> {
    if (kind !== undefined && !kinds.includes(kind)) {
      throw new InvalidOptionError(`The kind must be one of ${kinds.join(', ')}.`);
    }
    const inEach = (await this.ledgers(kind ? [kind] : kinds, service)).map(async (ledger) =>
      (await findById(ledger, cleanId(id), reveal)).map((item) => ({ ledger, item })),
    );
    return (await Promise.all(inEach)).flat();
  }

  private async locate(ref: Ref, reveal: Reveal = {}): Promise<Located> {
    const found = await this.withId(ref, reveal);
    const real = found.filter(({ item }) => item.handler !== null);
    const [only, ...others] = real.length > 0 ? real : found;
    if (!only) throw new NotFoundError(`No ${ref.kind === 'branch' ? 'branch' : 'row'} here has the id ${ref.id}.`);
    if (others.length === 0) return only;
    const names = found.map(({ item }) => `${item.id} in ${item.service}`).join(', ');
    throw new MendRefusedError(`${ref.id} names several rows: ${names}. Give one's own id, and its service.`);
  }

  private async branchesOf({ id, transactionId }: Item): Promise<[Branches, Branch]> {
    const branches = await Branches.read(await branchLedgers(this.sources), transactionId as string);
    const branch = branches.get(id);
    if (!branch) throw new NotFoundError(`${id} has been pruned, or is beyond what is read of so large a tree.`);
    return [branches, branch];
  }

  /** A message that was sent at once has no row any more. */
  private async reread({ ledger, item }: Located): Promise<Item> {
    return (await readItems(ledger, [item.id]))[0] ?? item;
  }
}
