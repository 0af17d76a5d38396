import { expect } from 'chai';
import { withProgress } from '../../packages/console/dist/terminal/progress.js';

/** Runs work that reports at these times of a virtual clock, and gives what reached standard error. */
async function shownAt(times: number[], { terminal = false, fails = false } = {}) {
  const { stderr, stdout } = process;
  const real = { write: stderr.write.bind(stderr), errTty: stderr.isTTY, outTty: stdout.isTTY };
  const written: string[] = [];
  let now = 0;
  performance.now = () => now;
  Object.assign(stderr, { write: (text) => written.push(text), isTTY: terminal });
  stdout.isTTY = false;
  try {
    await withProgress(async (report) => {
      for (now of times) report(`at ${now}\x07`);
      if (fails) throw new Error('failed');
    }).catch(() => written.push('(thrown)'));
  } finally {
    Reflect.deleteProperty(performance, 'now');
    Object.assign(stderr, { write: real.write, isTTY: real.errTty });
    stdout.isTTY = real.outTty;
  }
  return written;
}

describe('the progress of long work', () => {
  it('is silent for a second, and then a line every two in a log', async () => {
    expect(await shownAt([0, 999])).to.eql([]);
    expect(await shownAt([999, 1000, 2999, 3000])).to.eql(['at 1000\\u0007 (1 s)\n', 'at 3000\\u0007 (3 s)\n']);
  });

  it('is one line on a terminal, which is wiped even if the work fails', async () => {
    const wipe = '\r\x1b[K';
    expect(await shownAt([1000, 1100, 1200], { terminal: true, fails: true })).to.eql([
      `${wipe}at 1000\\u0007 (1 s)`,
      `${wipe}at 1200\\u0007 (1 s)`,
      wipe,
      '(thrown)',
    ]);
  });
});
