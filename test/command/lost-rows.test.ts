import { Inspector } from '#console';
import { fenceRow } from '#core';
import { expect } from 'chai';
import { describeOnEachDatabase } from '../support/databases.js';
import { start } from '../support/services.js';
import { failureOf, signal, until } from '../support/signals.js';
import { child, idAt, stillLog } from './rows.js';
import { scene } from './scene.js';
import { commandOn } from './tercet.js';

const asking = (id, decision, more = {}) => ({ id, decision, reason: 'by hand', by: 'ann', ...more });
const refusalOf = async (mending) => (await failureOf(mending)).message;
const byChildren = (id, decision) => asking(id, decision, { childrenFinished: true });

describe('a parent whose child has no row', () => {
  it("is ended by the command, and only with the child's database", async () => {
    const s = await scene('sqlite');
    await s.pay('earlier', 'ann');
    const id = await s.inDoubt('lost', 'dan');
    await s.account.database.sql`DELETE FROM tercet_branch WHERE id = ${`${id}.1`}`;
    const tercet = commandOn(s.order.url, s.account.url);
    const resolve = (as, ...more) => ['resolve', id, '--as', as, '--reason', 'debited by hand', ...more];
    await tercet('retry', id);
    const missing = () => s.order.database.sql`SELECT 1 FROM tercet_branch WHERE last_error LIKE '%missing-branch%'`;
    await until(async () => (await missing()).rowCount === 1);

    const refused = await Promise.all([
      tercet(...resolve('confirmed')),
      tercet(...resolve('cancelled', '--children-finished')),
      commandOn(s.order.url)(...resolve('confirmed', '--children-finished')),
    ]);
    expect(refused.map(({ code }) => code)).to.eql([1, 1, 1]);
    expect(refused[0].err).to.include(`${id}.1 has no row`).and.include('--children-finished');
    expect(refused[1].err).to.include('its root decided to confirm');
    expect(refused[2].err).to.include('Give the database of account');

    const { json } = await tercet(...resolve('confirmed', '--children-finished', '--json'));
    expect(json).to.include({ state: 'confirmed', flag: null });
    expect(json.resolutions.map(({ of }) => of)).to.eql(['children']);
    expect((await tercet('status')).code).to.equal(0);
  });

  it('waits for every unfinished row below it, which can be ended though its own parent is lost', async () => {
    const { put, url } = await stillLog('sqlite');
    const id = idAt(1);
    await put('order', id, 'confirming', { children: [child(true), child(true)], handled: true });
    for (const below of ['.1.1', '.2']) await put('stock', id + below, 'tried');
    const resolve = (branch, ...more) =>
      commandOn(url)('resolve', branch, '--as', 'confirmed', '--reason', 'by hand', ...more);

    const early = await Promise.all([resolve(id, '--children-finished'), resolve(`${id}.1.1`)]);
    expect(early[0].err).to.include(`It waits for ${id}.1.1`);
    expect(early[1].err).to.include('--parent-lost');
    expect((await resolve(`${id}.1.1`, '--parent-lost')).code).to.equal(0);
    expect((await resolve(id, '--children-finished')).err).to.include(`It waits for ${id}.2`);
    await resolve(`${id}.2`);
    expect((await resolve(id, '--children-finished')).out).to.include('now confirmed');
  });

  it('takes no word for a lost parent whose database was not given, or against a root that cancelled', async () => {
    const { put, inspector } = await stillLog('sqlite');
    const [elsewhere, cancelled] = [idAt(1), idAt(2)];
    await put('order', elsewhere, 'confirming', { children: [child(true, { peer: 'far' })] });
    await put('order', cancelled, 'cancelling', { children: [child(true)] });
    for (const id of [elsewhere, cancelled]) await put('stock', `${id}.1.1`, 'tried');
    const confirm = (id) => refusalOf(inspector.resolve(asking(`${id}.1.1`, 'confirm', { parentLost: true })));
    expect(await confirm(elsewhere)).to.include('Give the databases');
    expect(await confirm(cancelled)).to.include('its root decided to cancel');
  });

  it('fences a child that must cancel, since its try may be on its way', async () => {
    const { put, store, database } = await stillLog('sqlite');
    const id = idAt(1);
    await put('order', id, 'cancelling', { children: [child(false)], handled: true });
    await new Inspector([{ database, service: 'stock' }]).resolve(byChildren(id, 'cancel'));
    expect(await store.branches('stock').read(`${id}.1`)).to.include({ state: 'cancelled', handler: null });
  });

  it('does not take a fence in another service for the child', async () => {
    const { put, store, inspector } = await stillLog('sqlite');
    const id = idAt(1);
    await put('order', id, 'cancelling', { children: [child(false)] });
    await store.branches('depot').insert(fenceRow(`${id}.1`, 1e7));
    expect((await inspector.resolve(asking(id, 'cancel'))).state).to.equal('cancelling');
    expect(await refusalOf(inspector.resolve(byChildren(id, 'cancel')))).to.include('Give the database of stock');
  });

  it('does not take a child that is beyond what is read for one that has no row', async () => {
    const { put, database, inspector } = await stillLog('sqlite');
    const id = idAt(1);
    await put('order', id, 'confirming', { children: [child(true), child(true)], handled: true });
    await put('stock', `${id}.1`, 'confirmed');
    await database.sql`
      WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 5001)
      INSERT INTO tercet_branch (service, id, format, version, handler, attempts, created_at, updated_at, state,
        is_external, try_open, holds, handled, deadline_at, children)
      SELECT 'stock', ${id} || '.1.' || n, 1, 1, 'H', 0, 0, 0, 'confirmed', 0, 0, 0, 1, 0, '[]' FROM numbers`;
    await put('stock', `${id}.2.1000`, 'tried');
    expect(await refusalOf(inspector.resolve(byChildren(id, 'confirm')))).to.include('too large');
  });
});

describeOnEachDatabase('a lost root', (dialect) => {
  it('is decided once, by two people who answer for it at the same time', async () => {
    const { put, store, database } = await stillLog(dialect);
    const inspector = new Inspector([{ database, service: 'order' }]);
    const id = idAt(1);
    for (const n of [1, 2]) await put('stock', `${id}.${n}`, 'tried');
    // Both have read the tree before either writes.
    const bothRead = signal();
    const now = store.now.bind(store);
    let readers = 0;
    store.now = async () => {
      if (++readers === 2) bothRead.fire();
      await bothRead.fired;
      return now();
    };
    const answers = await Promise.allSettled(
      ['confirm', 'cancel'].map((decision, n) =>
        inspector.resolve(asking(`${id}.${n + 1}`, decision, { rootLost: true })),
      ),
    );
    expect(answers.map(({ status }) => status)).to.have.members(['fulfilled', 'rejected']);
    expect((await inspector.tree(id))?.decision).to.equal(answers[0].status === 'fulfilled' ? 'confirm' : 'cancel');
  });
});

describe('the row that stands in for a lost root', () => {
  it('gives the initiator the outcome, and says nothing of which children were kept', async () => {
    const { put, store, database } = await stillLog('sqlite');
    const inspector = new Inspector([{ database, service: 'order' }]);
    const [confirmed, cancelled] = [idAt(Date.now() - 600_000), idAt(Date.now() - 600_000)];
    for (const id of [confirmed, cancelled]) for (const n of [1, 2]) await put('stock', `${id}.${n}`, 'tried');
    await inspector.resolve(asking(`${confirmed}.1`, 'confirm', { rootLost: true }));
    await inspector.resolve(asking(`${cancelled}.1`, 'cancel', { rootLost: true }));

    const tercet = await start({ service: 'order', database });
    expect(await tercet.outcome(confirmed)).to.include({ status: 'confirmed', result: undefined });
    expect(await tercet.outcome(cancelled)).to.include({ status: 'cancelled' });
    await tercet.retry(confirmed);
    expect(await put('order', confirmed, 'trying')).to.equal(undefined);
    expect(await store.branches('order').read(confirmed)).to.include({ state: 'confirmed', version: 0 });

    expect((await inspector.tree(confirmed))?.root.children.map(({ fate }) => fate)).to.eql(['confirm', 'unknown']);
    expect(await refusalOf(inspector.retry({ id: `${confirmed}.2` }))).to.include('No row here says');
    // The lost row may have been a saga's, with an order to keep.
    expect(await refusalOf(inspector.retry({ id: `${cancelled}.2` }))).to.include('must wait its turn');
    const second = await inspector.resolve(asking(`${confirmed}.2`, 'confirm', { rootLost: true }));
    expect(second.state).to.equal('confirmed');
  });
});
