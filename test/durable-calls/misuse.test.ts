import { expect } from 'chai';
import { Container } from 'inversify';
import { Refusal, Tcc } from 'tercet';
import { callOutcome, DurableCall, durably } from 'tercet/messaging';
import { journalDatabase, start } from '../support/services.js';
import { failureOf, until } from '../support/signals.js';
import { throwing } from '../support/steps.js';
import { callService, longMs } from './support.js';

const good = { key: String, done: 'ended', refused: 'ended' } as any;

function draws(options) {
  class Draws {
    @DurableCall(options)
    async pay(id: string) {
      return `paid ${id}`;
    }
    @Tcc() async reserve() {}
    ended() {}
  }
  return Draws;
}

describe('a misused durable call', () => {
  it('is refused when it lacks its key or a handler', async () => {
    expect(() => draws({ ...good, key: undefined })).to.throw('@DurableCall on pay: key must be a function');
    expect(() => draws({ ...good, refused: undefined })).to.throw('refused must be the name of a method');
    const { database } = await journalDatabase('sqlite');
    const starting = async (options) =>
      (await failureOf(start({ database, instances: [new (draws({ ...good, ...options }))()] }))).message;
    expect(await starting({ done: 'grant' })).to.equal(
      'Draws.pay names grant as its done method, and there is no such method.',
    );
    expect(await starting({ lookup: 'pay' })).to.include('but that is a @DurableCall method');
    expect(await starting({ refused: 'reserve' })).to.include('but that is a @Tcc method');
  });

  it('sends and records nothing when it is made wrongly, and says how to make it', async () => {
    const s = await callService('sqlite');
    const calls = durably(s.app) as any;
    const inTransaction = (work) => failureOf(s.database.transaction(work));
    const failures = [
      [await failureOf(calls.pay({ id: 'A' })), 'no-transaction', 'Make it in database.transaction()'],
      [await inTransaction(() => (s.app as any).pay({ id: 'A' })), 'call-not-allowed', 'durably(object).pay('],
      [await inTransaction(() => calls.paid({ id: 'A' })), 'not-registered', 'Orders.paid is not a @DurableCall'],
      [await inTransaction(() => durably(new (draws(good))()).pay('A')), 'not-registered', 'Await startTercet'],
      [await inTransaction(() => calls.pay({ id: 'A' }, 5)), 'invalid-value', 'takes one argument'],
      [await inTransaction(() => calls.pay({})), 'invalid-value', 'The key of Orders.pay'],
      [await inTransaction(() => calls.pay({ id: 'A', prize() {} })), 'invalid-value', 'the argument of Orders.pay'],
      [await inTransaction(async () => (await calls.pay({ id: 'A' })).wait(5)), 'call-not-allowed', 'Ask after'],
      [await failureOf(callOutcome(s.app, 'pay', 'A', Infinity)), 'invalid-option', 'whole number of milliseconds'],
    ];
    for (const [error, code, words] of failures) {
      expect(error.code, error.message).to.equal(code);
      expect(error.message).to.include(words);
    }
    expect([await s.rows(), s.script.sent]).to.eql([[], []]);
  });

  it('is flagged at once if its result cannot be stored, and gets it from a mended method', async () => {
    const flags: any[] = [];
    const s = await callService('sqlite', {}, { onStuck: (flag) => flags.push(flag) });
    const results = [new Response('ok'), 'x'.repeat(2 ** 24), 'receipt'];
    s.script.partner = (_, { attempt }) => results[attempt - 1];
    expect(await (await s.pay()).wait(longMs)).to.eql({ status: 'done', result: 'receipt' });
    expect(flags.map(({ reason, attempts }) => [reason, attempts])).to.eql([['stuck', 1]]);
    expect(JSON.stringify(s.tercet.lines)).to.include('Cannot store the result of Orders.pay');
  });

  it('does not let refused join the call that it is ending, which would lose the new one', async () => {
    const s = await callService('sqlite');
    s.script.partner = throwing(new Refusal('no'));
    s.script.onRefused = (order) => s.database.transaction(() => durably(s.app).pay(order));
    await s.pay();
    const { last_error: error } = await until(async () => (await s.rows()).find((row) => row.last_error));
    expect(error).to.include('throw RetryLater');
    expect(await s.effects()).to.eql([]);
  });
});

describe('a class with a durable call', () => {
  it('can come from a container, and override a call that it inherits', async () => {
    class Bonus extends draws(good) {
      @DurableCall(good)
      override async pay(id: string) {
        return `${await super.pay(id)} twice over`;
      }
    }
    const { database } = await journalDatabase('sqlite');
    const container = new Container();
    container.bind(Bonus).toSelf();
    await start({ database, container });
    const call = await database.transaction(() => durably(container.get(Bonus)).pay('A'));
    expect(await call.wait(longMs)).to.eql({ status: 'done', result: 'paid A twice over' });
  });
});
