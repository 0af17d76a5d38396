import { type ChildProcessByStdio, spawn, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Command } from '../servers/recipes.js';

export type Child = ChildProcessByStdio<Writable, Readable, null>;

/** A server's temporary folder, and the process group that runs in it. Both end with this process at the latest. */
export class ServerProcess {
  readonly folder: string;
  private readonly logPath: string;
  private child: Child | undefined;
  private allEnded: Promise<void> | undefined;

  constructor(name: string) {
    this.folder = mkdtempSync(join(tmpdir(), `tercet-${name}-`));
    this.logPath = join(this.folder, 'server.log');
    process.once('exit', this.discard);
  }

  get isRunning(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  /** In a group of its own, which Ctrl-C does not reach: the command must end when its standard input does. */
  spawn([program, ...args]: Command, settings: NodeJS.ProcessEnv = {}): Child {
    const log = openSync(this.logPath, 'a');
    const env = { PATH: process.env['PATH'], LANG: 'C.UTF-8', HOME: this.folder, ...settings };
    const stdio: StdioOptions = ['pipe', 'pipe', log, 'pipe'];
    this.child = spawn(program, args, { cwd: this.folder, env, detached: true, stdio }) as Child;
    closeSync(log);
    // Its descendants inherit the last pipe, which therefore closes only when they have all ended.
    this.allEnded = finished((this.child.stdio[3] as Readable).resume(), { writable: false });
    return this.child;
  }

  signal(signal: NodeJS.Signals): void {
    if (this.child?.pid !== undefined && this.isRunning) process.kill(-this.child.pid, signal);
  }

  async kill(): Promise<void> {
    const exited = this.child && this.isRunning ? once(this.child, 'exit') : undefined;
    this.signal('SIGKILL');
    await Promise.all([exited, this.allEnded]);
  }

  async stop(): Promise<void> {
    await this.kill();
    process.off('exit', this.discard);
    this.discard();
  }

  failure(what: string): Error {
    return new Error(`${what}:\n${readFileSync(this.logPath, 'utf8').slice(-3000)}`);
  }

  private readonly discard = (): void => {
    this.signal('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  };
}
