import { inScope, limits, LocalTransactionEndedError, type Statement, type Store } from '#core';
import type { CustomTypesConfig, Pool, PoolClient, QueryResult } from 'pg';
import type { BridgedStatement, NativeSend } from '../bridge/bridged-statement.js';
import { bridgePgPool } from '../bridge/pg-bridge.js';
import { reclaim } from '../bridge/pool-bridge.js';
import type { Driver, DriverConnection, DriverResult, TransactionMode } from '../driver.js';
import { loadDriver } from '../load-driver.js';
import { exactInteger, strayTransaction } from '../standard-sql.js';
import { postgresDialect } from './dialect.js';
import { postgresGuards } from './guards.js';
import { isOutdated, send } from './prepared-query.js';

const bigintType = 20;

const commit: Statement = { strings: ['COMMIT'], values: [], once: true };

const beginStatements = {
  write: ['BEGIN'],
  'read-only': ['BEGIN READ ONLY'],
  // A backlog is news to the planner, which would sort all of it for each batch rather than follow the index. A sort
  // that cannot be avoided then looks costly enough to compile.
  'read-committed': ['BEGIN ISOLATION LEVEL READ COMMITTED', 'SET LOCAL enable_sort = off', 'SET LOCAL jit = off'],
};

/** pg turns a lost connection into an uncaught exception unless someone listens. The next statement reports it. */
function ignore(): void {}

export async function openPostgres(url: URL, poolSize: number): Promise<Driver> {
  const { default: pg } = await loadDriver('pg', () => import('pg'));
  const pool = new pg.Pool({
    connectionString: url.href,
    max: poolSize,
    connectionTimeoutMillis: limits.databaseWaitMs,
    keepAlive: true,
    // A new backend has cold caches and no prepared statements, which costs more than an idle one.
    idleTimeoutMillis: 60_000,
  });
  return new PostgresDriver(pool, true);
}

export function isPostgresPool(pool: unknown): pool is Pool {
  return typeof (pool as Partial<Pool> | null | undefined)?.totalCount === 'number';
}

export class PostgresDriver implements Driver {
  readonly dialect = postgresDialect;
  readonly guards = postgresGuards;
  prepares = true;
  private kills: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly pool: Pool,
    private readonly ownsPool: boolean,
  ) {
    pool.on('error', ignore);
  }

  acquire(): Promise<DriverConnection> {
    // With a callback, the listener is on before the next packet is read.
    return new Promise((resolve, reject) => {
      inScope(undefined, () =>
        this.pool.connect((error, client) => (client ? resolve(new PostgresConnection(client, this)) : reject(error))),
      );
    });
  }

  bridge(store: Store): void {
    if (!this.ownsPool) bridgePgPool(this.pool, store);
  }

  /** pg may fail to write out an array's items, and would then end the round trip early. */
  mayPipeline(statement: Statement): boolean {
    return !('native' in statement) && !statement.values.some(Array.isArray);
  }

  kill(processId: number): void {
    const kill = inScope(undefined, () => this.pool.query('SELECT pg_terminate_backend($1)', [processId]));
    this.kills = Promise.allSettled([this.kills, kill]).then(ignore);
  }

  async close(): Promise<void> {
    await this.kills;
    if (this.ownsPool) await this.pool.end();
    else this.pool.off('error', ignore);
  }
}

class PostgresConnection implements DriverConnection {
  private running = false;
  private inTransaction = false;
  private broken = false;
  /** BEGIN and SAVEPOINT wait here, and go in the next statement's round trip. */
  private leads: string[] = [];

  private readonly types = {
    getTypeParser: (type: number, format?: 'text' | 'binary'): unknown =>
      type === bigintType ? exactInteger : this.client.getTypeParser(type, format),
  } as CustomTypesConfig;

  constructor(
    private readonly client: PoolClient,
    private readonly driver: PostgresDriver,
  ) {
    reclaim(client);
    client.on('error', ignore);
  }

  async query(statement: BridgedStatement): Promise<DriverResult> {
    if (statement.native)
      return this.watch(this.sendNative(statement.native as NativeSend<PoolClient>, [...statement.values]));
    let result: QueryResult | undefined;
    try {
      [result] = await this.send([statement]);
    } catch (error) {
      if (this.inTransaction || !isOutdated(error)) throw error;
      [result] = await this.send([statement]);
    }
    if (!this.inTransaction && this.client.getTransactionStatus() !== 'I') {
      this.broken = true;
      throw strayTransaction();
    }
    return toResult(result as QueryResult);
  }

  async queryAll(statements: readonly Statement[]): Promise<DriverResult[]> {
    return (await this.send(statements)).map(toResult);
  }

  commitAfter(statements: readonly Statement[]): Promise<DriverResult[]> {
    // In a transaction that has failed, the first of them fails too.
    return this.queryAll([...statements, commit]);
  }

  async begin(mode: TransactionMode): Promise<void> {
    this.leads.push(...beginStatements[mode]);
    this.inTransaction = true;
  }

  async control(text: string): Promise<void> {
    if (text.startsWith('SAVEPOINT')) return void this.leads.push(text);
    const [result] = await this.send([{ strings: [text], values: [], once: true }]);
    if (text === 'COMMIT' && result?.command !== text)
      throw new LocalTransactionEndedError('PostgreSQL rolled the commit back.');
  }

  release(): void {
    // The pool may open a connection in its place, whose events must not seem to come from this handler.
    inScope(undefined, () => this.client.release(this.broken));
    if (!this.broken) this.client.off('error', ignore);
  }

  destroy(): void {
    this.broken = true;
    this.release();
    // A backend notices a closed socket only once its statement ends, and keeps its locks until then.
    const { processID } = this.client as PoolClient & { processID: number };
    if (this.running) this.driver.kill(processID);
  }

  private async sendNative(native: NativeSend<PoolClient>, values: unknown[]): Promise<DriverResult> {
    if (this.leads.length > 0) await this.client.query(this.leads.splice(0).join('; '));
    return native(this.client, values);
  }

  private send(statements: readonly Statement[]): Promise<QueryResult[]> {
    const { client, types, driver } = this;
    return this.watch(send(client, { leads: this.leads.splice(0), statements, types, prepares: driver.prepares }));
  }

  private async watch<Result>(sent: Promise<Result>): Promise<Result> {
    this.running = true;
    try {
      return await sent;
    } catch (error) {
      // The server says FATAL just before it hangs up; the pool must not lend the client again meanwhile.
      if ((error as { severity?: string }).severity !== 'ERROR') this.broken = true;
      throw error;
    } finally {
      this.running = false;
    }
  }
}

function toResult({ rows, rowCount }: QueryResult): DriverResult {
  return { rows, rowCount: rowCount ?? rows.length };
}
