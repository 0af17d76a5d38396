import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';

const bin = fileURLToPath(new URL('../../../../packages/console/dist/main.js', import.meta.url));

export function startTercetCommand(
  url: string,
  args: string[],
  variables: NodeJS.ProcessEnv = {},
): ChildProcessByStdio<null, Readable, null> {
  const env = { ...process.env, ...variables, TERCET_DATABASE_URL: url };
  return spawn(process.execPath, [bin, ...args], { env, stdio: ['ignore', 'pipe', 'inherit'] });
}

/** Only `status` may exit with 1, which it does because something is stuck. */
export async function tercet(url: string, ...args: string[]): Promise<void> {
  const command = startTercetCommand(url, args);
  command.stdout.resume();
  const [code] = (await once(command, 'close')) as [number | null];
  if (code !== (args[0] === 'status' ? 1 : 0)) throw new Error(`tercet ${args.join(' ')} exited with ${code}.`);
}
