import { expect } from 'chai';
import { currentBranch } from 'tercet';
import { describeOnEachDatabase } from '../support/databases.js';
import { failureOf, signal, until } from '../support/signals.js';
import { stepService, throwing } from '../support/steps.js';

const external = { external: true };

describeOnEachDatabase('an external try', (dialect) => {
  it('is cancelled when it reserves outside and then throws, under the same id and with what it saved', async () => {
    const s = await stepService(dialect, {}, external);
    const outside = new Map();
    s.tries.root = () => {
      const { branchId, save } = currentBranch();
      outside.set(branchId, 'seat 12');
      save({ seat: 'seat 12' });
      throw new Error('after reserving');
    };
    s.cancels.root = () => {
      const { branchId, saved } = currentBranch();
      if (outside.get(branchId) === saved.seat) outside.delete(branchId);
    };
    await failureOf(s.run('root'));
    expect(outside.size).to.equal(0);
    expect(await s.effects()).to.eql(['cancel root']);
  });

  it('may not write SQL', async () => {
    const s = await stepService(dialect, {}, external);
    s.tries.root = () => s.note('from the try');
    expect((await failureOf(s.run('root'))).message).to.include('in an external try');
    expect(await s.effects()).to.eql(['cancel root']);
  });

  it('holds its cancel back until it has ended', async () => {
    const s = await stepService(dialect, {}, external);
    const [started, release] = [signal(), signal()];
    const order: string[] = [];
    s.tries.slow = async () => {
      started.fire();
      await release.fired;
      order.push('try ended');
    };
    s.cancels.slow = () => order.push('cancel');
    s.tries.root = () => Promise.all([s.run('slow'), started.fired.then(throwing())]);
    await failureOf(s.run('root'));
    release.fire();
    await until(async () => (await s.effects()).includes('cancel slow'));
    expect(order.slice(0, 2)).to.eql(['try ended', 'cancel']);
    expect(s.tercet.lines.filter((line) => line.reason === 'late-try')).to.eql([]);
  });

  it('is flagged when it ends after its time is up and its cancel has run', async () => {
    const [release, flagged] = [signal(), signal<any>()];
    const s = await stepService(dialect, { tryTimeoutMs: 1000, onStuck: flagged.fire }, external);
    s.tries.root = () => release.fired;
    expect(await failureOf(s.run('root'))).to.include({ code: 'try-timeout' });
    await until(async () => (await s.effects()).includes('cancel root'));
    release.fire();
    expect(await flagged.fired).to.include({
      kind: 'branch',
      reason: 'late-try',
      handler: 'Steps.run',
      service: 'shop',
    });
  });
});
