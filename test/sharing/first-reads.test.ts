import { expect } from 'chai';
import { createPool } from 'mysql2/promise';
import { Refusal, Tcc } from 'tercet';
import { times } from '../sql/support/stores.js';
import { describeOn, emptyDatabaseUrl, open, runText } from '../support/databases.js';
import { start } from '../support/services.js';
import { signal, until } from '../support/signals.js';
import { upTo, watchTransactions } from './support.js';

/** A service whose one try does `work`, which is given the ways to read a counter and to make an entry. */
async function readersOn(url, work, { source = url, ...options } = {} as any) {
  const observer = await open(url);
  await runText(observer, 'CREATE TABLE entry (id INTEGER PRIMARY KEY, n INTEGER)');
  await runText(observer, 'CREATE TABLE counter (id INTEGER PRIMARY KEY, n INTEGER)');
  await observer.sql`INSERT INTO counter VALUES (1, 0), (2, 0)`;
  const database = await open(source);
  const transactions = watchTransactions(database, { commit: (send) => send(), pipelines: 0, undos: 0 });
  const read = async (id = 1) => (await database.sql`SELECT n FROM counter WHERE id = ${id}`).rows[0].n;
  const enter = (id, n = 0) => database.sql`INSERT INTO entry (id, n) VALUES (${id}, ${n})`;
  class Readers {
    @Tcc({})
    async run(n: number) {
      return work(n, { database, observer, read, enter });
    }
  }
  const readers = new Readers();
  return {
    observer,
    tercet: await start({ database, instances: [readers], ...options }),
    runAll: (count) => times(count, (n) => readers.run(n).catch(({ code }) => code)),
    entries: async () => (await observer.sql`SELECT id FROM entry ORDER BY id`).rows.map(({ id }) => id),
    mostTogether: () => Math.max(...transactions.map((tries) => tries.length)),
  };
}

/** Each caller waits until this many have come. */
function meeting(count: number) {
  const allCame = signal();
  return () => (--count === 0 && allCame.fire(), allCame.fired);
}

describeOn(['mysql'], 'handlers that start with a plain read under repeatable read', (dialect) => {
  it('share the commit of what follows, and a refusal leaves nothing', async () => {
    const allHaveRead = meeting(12);
    const { runAll, entries, mostTogether } = await readersOn(await emptyDatabaseUrl(dialect), async (n, can) => {
      const seen = await can.read();
      await allHaveRead();
      await can.enter(n);
      if (n === 5) throw new Refusal('no');
      return seen;
    });
    expect(await runAll(12)).to.eql(upTo(12).map((n) => (n === 5 ? 'no' : 0)));
    expect(await entries()).to.eql(upTo(12).toSpliced(5, 1));
    expect(mostTogether()).to.be.above(1);
  });

  it('still see one snapshot in all their reads', async () => {
    const [allHaveRead, changed] = [meeting(8), signal()];
    const { runAll, entries } = await readersOn(await emptyDatabaseUrl(dialect), async (n, can) => {
      const first = await can.read(1);
      await allHaveRead();
      if (n === 0) await can.observer.sql`UPDATE counter SET n = 1`.then(() => changed.fire());
      await changed.fired;
      await can.enter(n);
      return (await can.read(2)) - first;
    });
    expect(await runAll(8)).to.eql(upTo(8).map(() => 0));
    expect(await entries()).to.eql(upTo(8));
  });

  it('hear the error of their own read alone', async () => {
    const { runAll, entries } = await readersOn(await emptyDatabaseUrl(dialect), async (n, can) => {
      await (n === 5 ? can.database.sql`SELECT n FROM nowhere` : can.read());
      await can.enter(n);
    });
    expect(await runAll(8)).to.eql(upTo(8).map((n) => (n === 5 ? 'ER_NO_SUCH_TABLE' : undefined)));
    expect(await entries()).to.eql(upTo(8).toSpliced(5, 1));
  });

  it('leave no read waiting when their time is up', async () => {
    const url = await emptyDatabaseUrl(dialect);
    const { observer, runAll } = await readersOn(url, (_, { read }) => read(), { tryTimeoutMs: 500 });
    const locker = createPool({ uri: url, connectionLimit: 1 });
    const waiters = () => observer.sql`
      SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for table%'`;
    try {
      await locker.query('LOCK TABLES counter WRITE');
      expect(await runAll(4)).to.eql(upTo(4).map(() => 'try-timeout'));
      await until(async () => (await waiters()).rowCount === 0);
    } finally {
      await locker.end();
    }
  });

  it("lose no update where MariaDB's snapshot isolation would save it", async function () {
    const url = await emptyDatabaseUrl(dialect);
    const pool = createPool(url);
    const [settings] = await pool.query("SHOW VARIABLES LIKE 'innodb_snapshot_isolation'");
    await pool.end();
    // MySQL has no such setting.
    if ((settings as unknown[]).length === 0) return this.skip();

    const source = createPool(url);
    source.pool.on('connection', (connection) => connection.query('SET innodb_snapshot_isolation = ON'));
    const allHaveRead = meeting(3);
    const increment = async (_, { database, read }) => {
      const seen = await read();
      await allHaveRead();
      await database.sql`UPDATE counter SET n = ${seen + 1} WHERE id = 1`;
      return seen;
    };
    const { observer, tercet, runAll } = await readersOn(url, increment, { source });
    try {
      expect(await runAll(3)).to.have.members([0, 1, 2]);
      expect((await observer.sql`SELECT n FROM counter WHERE id = 1`).rows).to.eql([{ n: 3 }]);
    } finally {
      await tercet.stop();
      await source.end();
    }
  });
});
