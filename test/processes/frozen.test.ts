import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { describeOnEachDatabase } from '../support/databases.js';
import { journalDatabase } from '../support/services.js';
import { gateAt, startReplica, untilFinished } from './replicas.js';

/** Sweeps give no sign when they find nothing to do. They come every second, and a lease lasts a fifth of that. */
const sweeps = (count: number) => sleep(count * 1000 + 100);

describeOnEachDatabase('one of three replicas that freezes in a confirm, past its lease', (dialect) => {
  async function ownerIn(phase: string, method: string) {
    const [work, gate] = [await journalDatabase(dialect), await gateAt(phase)];
    // It does not sweep, or it might freeze in a claim, with the row locked against its rivals.
    const options = { phaseTwoWaitMs: 600_000 };
    const owner = await startReplica({ url: work.url, gate: gate.url, options, sweeps: false });
    const startRivals = () => Promise.all([1, 2].map(() => startReplica({ url: work.url })));
    return { work, gate, owner, startRivals, begin: () => owner.call(method, 'a') };
  }

  it('has one effect, though the confirm was slower than several sweeps', async () => {
    const { work, gate, owner, startRivals, begin } = await ownerIn('confirm', 'run');
    await startRivals();
    const answer = begin();
    // On a slow machine a rival may take over before the owner's confirm begins.
    await Promise.race([gate.reached, answer]);
    await sweeps(2);
    owner.signal('SIGSTOP');
    gate.open();
    await sweeps(1);
    owner.signal('SIGCONT');

    expect(await answer).to.equal('confirmed');
    await untilFinished(work);
    expect(await work.effects()).to.eql(['confirm a', 'try a']);
  });

  it('has one effect when the confirm is external and holds no lock, so that a rival finishes it meanwhile', async () => {
    const { work, gate, owner, startRivals, begin } = await ownerIn('confirm-outside', 'runOutside');
    const answer = begin();
    await gate.reached;
    owner.signal('SIGSTOP');
    gate.open();
    await startRivals();
    await untilFinished(work);
    owner.signal('SIGCONT');

    expect(await answer).to.equal('confirmed');
    expect(await work.effects()).to.eql(['confirm a']);
  });
});
