import { expect } from 'chai';
import { Refusal } from 'tercet';
import { RetryLater } from 'tercet/messaging';
import { describeOnEachDatabase } from '../support/databases.js';
import { signal, until } from '../support/signals.js';
import { callService, longMs } from './support.js';

const timeUp = (context) => new Promise((resolve) => context.signal.addEventListener('abort', resolve));
const quick = { timeoutMs: 100 };
/** So that an attempt which timed out stays the latest. */
const noRetry = { retryDelayMs: 600_000, maxRetryDelayMs: 600_000 };

describeOnEachDatabase('an answer that comes after its attempt timed out', (dialect) => {
  it('ends the call if it is a yes, though later attempts have begun', async () => {
    const s = await callService(dialect, quick);
    const slow = signal<string>();
    s.script.partner = (_, { attempt }) => (attempt === 1 ? slow.fired : Promise.reject(new RetryLater(3_600_000)));
    const call = await s.pay();
    await until(() => s.script.sent.length > 1);
    slow.fire('receipt');
    expect(await call.wait(10_000)).to.eql({ status: 'done', result: 'receipt' });
    expect(await s.effects()).to.eql(['done A receipt']);
  });

  it('ends the call if it is a no, and no later attempt has begun', async () => {
    const s = await callService(dialect, quick, noRetry);
    s.script.partner = (_, context) => timeUp(context).then(() => Promise.reject(new Refusal('no')));
    expect(await (await s.pay()).wait(10_000)).to.include({ status: 'refused' });
    expect(await s.effects()).to.eql(['refused A no']);
  });

  it('is reported if it is a yes, and a later attempt was refused', async () => {
    const flagged = signal<any>();
    const s = await callService(dialect, quick, { onStuck: flagged.fire });
    const slow = signal<string>();
    s.script.partner = (_, { attempt }) => (attempt === 1 ? slow.fired : Promise.reject(new Refusal('no')));
    expect(await (await s.pay()).wait(longMs)).to.include({ status: 'refused' });
    slow.fire('receipt');
    expect(await flagged.fired).to.include({ kind: 'call', reason: 'late-answer' });
    expect(await s.effects()).to.eql(['refused A no']);
  }).timeout(15_000);

  it('is left for the next attempt once the service has stopped', async () => {
    const s = await callService(dialect, {}, { stopTimeoutMs: 1 });
    s.script.partner = (_, context) => timeUp(context).then(() => 'receipt');
    await s.pay();
    await until(() => s.script.sent.length === 1);
    await s.tercet.stop();
    expect((await s.rows()).map(({ state }) => String(state))).to.eql(['pending']);
  });
});
