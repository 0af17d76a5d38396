import { expect } from 'chai';
import { attempt, Refusal, Tcc } from 'tercet';
import { storeKey } from '#core';
import { describeOn, describeOnEachDatabase } from '../support/databases.js';
import { journalDatabase, start } from '../support/services.js';
import { failureOf, signal, until } from '../support/signals.js';
import { memoryBroker } from './memory-broker.js';
import { consumerOf, drained, Moved, noTicks, Paid, Placed, reopened, replica, service } from './support.js';

const noting = ({ note }) => [consumerOf(Placed, (name) => note(name))];
const hour = 3_600_000;

describeOnEachDatabase('the outbox', (dialect) => {
  it('keeps a message that nobody consumes, flags it once, and delivers it when a consumer exists', async () => {
    const before = await service(dialect, undefined, { stuckAfterAttempts: 2 });
    const messageId = await before.publish(Placed, 'early');
    await until(async () => (await before.database.sql`SELECT 1 FROM tercet_outbox WHERE attempts > 3`).rowCount);
    await before.tercet.stop();
    expect(before.stuck).to.have.length(1);
    expect(before.stuck[0]).to.deep.include({
      reason: 'stuck',
      error: { code: 'unroutable' },
      messageId,
      topic: 'order.placed',
    });
    expect(await (await replica(before, noting)).effectsWhen(1)).to.eql(['early']);
  });

  it("sends again under the same id when the broker's confirmation never comes", async () => {
    const ids: string[] = [];
    const { broker } = memoryBroker({ send: ({ id }) => new Promise((confirm) => ids.push(id) > 2 && confirm(0)) });
    const shop = await service(dialect, undefined, { messaging: { broker }, requestTimeoutMs: 20, ...noTicks });
    const id = await shop.publish(Placed, 'a');
    await drained(shop);
    expect(ids).to.eql([id, id, id]);
  });

  it('delivers a message whose commit succeeded but reported an error, with no tick', async () => {
    const shop = await service(dialect, noting, noTicks);
    const store = shop.database[storeKey];
    const begin = store.begin.bind(store);
    store.begin = (mode) => {
      store.begin = begin;
      const transaction = begin(mode);
      const commit = transaction.commit.bind(transaction);
      return Object.assign(transaction, { commit: () => commit().then(() => Promise.reject(new Error('Cut.'))) });
    };
    expect((await failureOf(shop.publish(Placed, 'landed'))).message).to.equal('Cut.');
    expect(await shop.effectsWhen(1)).to.eql(['landed']);
  });

  it('keeps delays of 60, 1 and 5 across a restart, and sends them as 1, 5 and 60', async () => {
    const before = await service(dialect);
    await before.tercet.stop();
    for (const hours of [60, 1, 5]) await before.publish(Placed, hours, { delayMs: hours * hour });
    const seen: number[] = [];
    const shop = await replica(before, () => [consumerOf(Placed, (hours) => seen.push(hours))]);
    for (const [passing, expected] of [
      [1, [1]],
      [4, [1, 5]],
      [55, [1, 5, 60]],
    ] as const) {
      await shop.database.sql`
        UPDATE tercet_outbox SET due_at = due_at - ${passing * hour + 1}, deliverable_at = deliverable_at - ${passing * hour + 1}`;
      await until(async () => seen.length >= expected.length && (await shop.unsent()) <= 3 - expected.length);
      expect(seen).to.eql(expected);
    }
  });

  it('holds up no other key while the first message of one fails, with two relays', async () => {
    let refusing = true;
    let refusals = 0;
    const order: string[] = [];
    const send = async ({ body }) => {
      if (body === '"K1"' && refusing) throw new Error(`Refusal ${++refusals}.`);
      if (!order.includes(JSON.parse(body))) order.push(JSON.parse(body));
    };
    const options = () => ({ messaging: { broker: memoryBroker({ send }).broker } });
    const first = await service(dialect, undefined, options());
    const second = await replica(await reopened(first), undefined, options());
    await first.publish(Moved, 'K1', { orderingKey: 'K' });
    await until(() => refusals > 0);
    await second.publish(Moved, 'K2', { orderingKey: 'K' });
    await second.publish(Moved, 'L1', { orderingKey: 'L' });
    await until(() => order.length > 0 && refusals > 3);
    expect(order).to.eql(['L1']);
    refusing = false;
    await drained(first);
    expect(order).to.eql(['L1', 'K1', 'K2']);
  });

  it('takes the waiting messages of a key off the due index, and sends them in order with no tick', async () => {
    const gate = signal();
    const order: number[] = [];
    const { broker } = memoryBroker({ send: ({ body }) => gate.fired.then(() => order.push(Number(body))) });
    const shop = await service(dialect, undefined, { messaging: { broker }, ...noTicks, requestTimeoutMs: 60_000 });
    const numbers = Array.from({ length: 40 }, (_, n) => n);
    await shop.database.transaction(() =>
      Promise.all(numbers.map((n) => shop.outbox.publish(Moved, n, { orderingKey: 7 }))),
    );
    await until(
      async () => (await shop.database.sql`SELECT 1 FROM tercet_outbox WHERE due_at IS NULL`).rowCount === 39,
    );
    gate.fire();
    await drained(shop);
    expect(order).to.eql(numbers);
  });

  it("lets timers and sockets run while one key's backlog drains", async () => {
    let turned = true;
    let [starved, longest] = [0, 0];
    const consume = () => {
      starved = turned ? 0 : starved + 1;
      longest = Math.max(longest, starved);
      turned = false;
      setImmediate(() => (turned = true));
    };
    const shop = await service(dialect, () => [consumerOf(Moved, consume)], noTicks);
    await shop.database.transaction(async () => {
      for (let n = 0; n < 20; n++) await shop.outbox.publish(Moved, n, { orderingKey: 'K' });
    });
    await drained(shop);
    expect(longest).to.be.below(3);
  });

  it('withdraws a message only with the commit around it, and only before it has left', async () => {
    const shop = await service(dialect, noting);
    const { outbox, database } = shop;
    const waiting = await shop.publish(Placed, 'waiting', { delayMs: 400 * 24 * hour });
    await failureOf(database.transaction(() => outbox.withdraw(waiting).then(() => Promise.reject(new Error()))));
    expect([await outbox.withdraw(` ${waiting.toUpperCase()}`), await outbox.withdraw(waiting)]).to.eql([true, false]);
    const left = await shop.publish(Placed, 'left', { delayMs: 1 });
    await shop.effectsWhen(1);
    expect(await outbox.withdraw(left)).to.equal(false);
  });

  it('lets either the withdrawal or the delivery win a race, and says which', async () => {
    const shop = await service(dialect, noting);
    const race = async (n: number) => {
      const id = await shop.publish(Placed, `m${n}`, { delayMs: 1 + n });
      return (await shop.outbox.withdraw(id)) ? [] : [`m${n}`];
    };
    const kept = (await Promise.all(Array.from({ length: 30 }, (_, n) => race(n)))).flat();
    await drained(shop);
    expect(await shop.effects()).to.eql(kept.sort());
  });

  describe('in a branch', () => {
    function branches({ outbox, note }, inChild = () => Promise.resolve()) {
      class Orders {
        @Tcc({ confirm: 'confirm', cancel: 'cancel' })
        async place(refuse: boolean) {
          await outbox.publish(Placed, 'try');
          await attempt(() => this.reserve('dropped').then(() => Promise.reject(new Error()))).catch(() => undefined);
          await this.reserve('kept');
          await inChild();
          if (refuse) throw new Refusal('no');
        }
        @Tcc()
        async reserve(name: string) {
          await outbox.publish(Placed, name, { delayMs: 5 });
        }
        confirm = () => outbox.publish(Placed, 'confirm');
        cancel = () => outbox.publish(Placed, 'cancel');
      }
      return [new Orders(), ...noting({ note })];
    }

    it("holds a try's messages until the decision, and sends those of kept branches and of the confirm", async () => {
      const [tried, decide] = [signal(), signal()];
      const shop = await service(dialect, (parts) => branches(parts, () => (tried.fire(), decide.fired)));
      const placing = shop.instances[0].place(false);
      await tried.fired;
      await shop.publish(Placed, 'meanwhile', { delayMs: 10 });
      expect(await shop.effectsWhen(1)).to.eql(['meanwhile']);
      decide.fire();
      await placing;
      await shop.effectsWhen(4);
      await drained(shop);
      expect(await shop.effects()).to.eql(['confirm', 'kept', 'meanwhile', 'try']);
    });

    it("sends only the cancel's message when the transaction is cancelled", async () => {
      const shop = await service(dialect, branches);
      await failureOf(shop.instances[0].place(true));
      await shop.effectsWhen(1);
      await drained(shop);
      expect(await shop.effects()).to.eql(['cancel']);
    });

    it('leaves a branch that holds a message to a replica that can release it', async () => {
      let mended = false;
      const orders = (outbox?) => {
        class Orders {
          @Tcc({ confirm: 'confirm' })
          async place() {
            await outbox.publish(Placed, 'held');
          }
          confirm() {
            if (!mended) throw new Error('Not yet.');
          }
        }
        return new Orders();
      };
      const first = await service(dialect, ({ outbox }) => [orders(outbox)]);
      await first.instances[0].place();
      await first.tercet.stop();
      mended = true;
      const without = await start({ database: first.database, instances: [orders()] });
      await until(() => without.lines.some((line) => /Give messaging to startTercet/.test(line.error?.message)));
      await without.stop();
      const last = await replica(first, (parts) => [orders(), ...noting(parts)]);
      expect(await last.effectsWhen(1)).to.eql(['held']);
    });
  });

  it('publishes from a consumer, with its commit only', async () => {
    const shop = await service(
      dialect,
      ({ outbox, note }) => [
        consumerOf(Paid, async (name, { attempt: number }) => {
          await outbox.publish(Placed, `${name} ${number}`);
          if (number === 1) throw new Error('Not this time.');
        }),
        ...noting({ note }),
      ],
      noTicks,
    );
    await shop.publish(Paid, 'attempt');
    await shop.effectsWhen(1);
    await drained(shop);
    expect(await shop.effects()).to.eql(['attempt 2']);
  });
});

describeOn(['mysql', 'postgres'], 'the outbox, with transactions side by side', (dialect) => {
  for (const how of [{}, { orderingKey: 'K' }]) {
    it(`delivers a row that commits after a later one was sent, given ${JSON.stringify(how)}`, async () => {
      const shop = await replica(await journalDatabase(dialect), noting, noTicks);
      const [written, commit] = [signal(), signal()];
      const slow = shop.database.transaction(async () => {
        await shop.outbox.publish(Placed, 'lower', how);
        written.fire();
        await commit.fired;
      });
      await written.fired;
      await shop.publish(Placed, 'higher', how);
      expect(await shop.effectsWhen(1)).to.eql(['higher']);
      commit.fire();
      await slow;
      expect(await shop.effectsWhen(2)).to.eql(['higher', 'lower']);
    });
  }
});
