import type { LocalTransaction, QueryResult, Session } from '#core';
import type { BridgedStatement } from './bridge/bridged-statement.js';
import { OrmSavepoints, stillOpen } from './bridge/orm-savepoints.js';
import type { Dialect, Run } from './driver.js';
import type { Link } from './link.js';
import type { RowWrite } from './row-write.js';
import { assertKeepsTransaction, assertValid } from './statement.js';
import { endedError } from './transaction-link.js';

/**
 * A transaction, or a savepoint in one. Its steps run in order, and a savepoint is one step, so that savepoints opened
 * side by side cannot undo each other's work. A failed statement spoils its level on every database, though only
 * PostgreSQL insists: half a try must never commit.
 */
class Level implements Session {
  /** The last step, while any is unfinished. */
  private tail: Promise<unknown> | undefined;
  private unfinished = 0;
  private failure: { cause: unknown } | undefined;
  private closed = false;

  constructor(
    protected readonly link: Link,
    private readonly dialect: Dialect,
    private readonly depth: number,
    private readonly ormSavepoints: OrmSavepoints,
  ) {}

  query(statement: BridgedStatement): Promise<QueryResult> {
    const { ormSavepoints } = this;
    const step = (): Promise<QueryResult> => {
      const { control, owner } = statement;
      if (control) return ormSavepoints.apply(control, owner, this).then(() => ({ rows: [], rowCount: 0 }));
      ormSavepoints.admit(statement);
      assertValid(this.dialect, statement);
      assertKeepsTransaction(this.dialect, statement);
      return this.link.query(statement);
    };
    return this.enqueue(step, (cause) => ormSavepoints.contains(statement, cause, this));
  }

  nest<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const savepoint = `SAVEPOINT tercet_${this.depth + 1}`;
    const control = (text: string): Promise<void> =>
      this.link.control(text).catch((cause: unknown) => this.spoil(cause));
    return this.enqueue(
      async () => {
        await control(savepoint);
        const inner = new Level(this.link, this.dialect, this.depth + 1, this.ormSavepoints);
        try {
          const result = await work(inner);
          await inner.close(() => control(`RELEASE ${savepoint}`));
          return result;
        } catch (error) {
          inner.failure ??= { cause: error };
          await inner.tail?.catch(() => undefined);
          this.ormSavepoints.forget(inner);
          // If this fails it spoils the level, so the first error can be the one that is reported.
          await control(`ROLLBACK TO ${savepoint}`)
            .then(() => control(`RELEASE ${savepoint}`))
            .catch(() => undefined);
          throw error;
        }
      },
      () => true,
    );
  }

  afterEnd(listener: () => void): void {
    this.link.afterEnd(listener);
  }

  protected enqueue<T>(step: () => Promise<T>, isContained?: (cause: unknown) => boolean): Promise<T> {
    if (this.closed) return Promise.reject(endedError(undefined));
    const fail = (cause: unknown): Promise<never> =>
      (isContained?.(cause) ? Promise.reject(cause) : this.spoil(cause)).finally(() => this.finish(undefined));
    const run = (): Promise<T> => {
      try {
        if (this.failure) throw endedError(this.failure.cause);
        return step().then(this.finish, fail);
      } catch (cause) {
        return fail(cause);
      }
    };
    const { tail } = this;
    this.unfinished++;
    const result = tail ? tail.then(run, run) : run();
    this.tail = result;
    return result;
  }

  protected close(lastStep: () => Promise<void>): Promise<void> {
    const result = this.enqueue(() => (this.ormSavepoints.hasOpen(this) ? stillOpen() : lastStep()));
    this.closed = true;
    return result;
  }

  private readonly finish = <T>(result: T): T => {
    if (--this.unfinished === 0) this.tail = undefined;
    return result;
  };

  private async spoil(cause: unknown): Promise<never> {
    this.failure ??= { cause };
    if (this.depth === 0) await this.link.rollback(cause);
    throw cause;
  }
}

export class SqlTransaction extends Level implements LocalTransaction {
  constructor(link: Link, dialect: Dialect, readOnly = false) {
    super(link, dialect, 0, new OrmSavepoints(link, readOnly));
  }

  get deadlocked(): boolean {
    return this.link.deadlocked;
  }

  get commitSent(): boolean {
    return this.link.commitSent;
  }

  /** Runs Tercet's own statements as one step. Errors that `step` catches, such as a duplicate key, spoil nothing. */
  own<T>(step: (run: Run) => Promise<T>): Promise<T> {
    return this.enqueue(() => step((statement) => this.link.own(statement)));
  }

  write(write: RowWrite): Promise<boolean> {
    return this.enqueue(() => this.link.write(write));
  }

  commit(last?: RowWrite): Promise<void> {
    return this.close(() => this.link.commit(last));
  }

  rollback(cause?: unknown): Promise<void> {
    return this.link.rollback(cause);
  }
}
