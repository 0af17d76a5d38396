import { ok } from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ServerProcess } from '../../tools/src/brokers/server-process.js';
import { afterTest } from '../support/cleanup.js';

// In a group of its own, it stands for a process that is slow to die, and writes a file on its way out.
const straggler = 'echo up; cat; sleep 0.2; touch last-words';
const leader = `
  const stdio = [0, 1, 2, 3].filter((fd) => fd < 3 || require('node:fs').fstatSync(fd).isSocket());
  require('node:child_process').spawn('sh', ['-c', '${straggler}'], { detached: true, stdio });`;

describe("A throwaway broker's processes", () => {
  it('have all ended once it is killed, so that none writes to a folder that is being deleted', async () => {
    const server = new ServerProcess('straggler');
    afterTest(() => server.stop());
    await once(server.spawn([process.execPath, '-e', leader]).stdout, 'data');

    await server.kill();

    ok(existsSync(join(server.folder, 'last-words')));
  });
});
