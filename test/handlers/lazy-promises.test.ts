import { expect } from 'chai';
import { currentBranch, Tcc } from 'tercet';
import { journalDatabase, start } from '../support/services.js';

/** As some query builders are: a real Promise, which starts its work only when it is awaited. */
class Lazy extends Promise<unknown> {
  work = (): unknown => undefined;

  // oxlint-disable-next-line unicorn/no-thenable
  override then(...handlers: any[]) {
    return new Promise((resolve) => resolve(this.work())).then(...handlers) as any;
  }
}

describe('a handler that returns a lazy promise', () => {
  it('has its work run inside the branch, in the try and in the confirm', async () => {
    const { database, note, effects } = await journalDatabase('sqlite');
    const lazily = (name) => Object.assign(new Lazy(() => {}), { work: () => (currentBranch(), note(name)) });
    class Builder {
      @Tcc({ confirm: 'confirm' })
      run(): Promise<unknown> {
        return lazily('try');
      }
      confirm() {
        return lazily('confirm');
      }
    }
    const builder = new Builder();
    await start({ database, instances: [builder] });
    await builder.run();
    expect(await effects()).to.eql(['confirm', 'try']);
  });
});
