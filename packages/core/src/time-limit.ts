import type { Clock } from './clock.js';

type Listener = (reason: Error) => void;

/** A link in a ring. Thousands of waits join and leave a service's span each second, which a `Set` makes costly. */
class Waiter {
  previous: Waiter = this;
  next: Waiter = this;

  constructor(readonly listener?: Listener) {}

  append(listener: Listener): Waiter {
    const waiter = new Waiter(listener);
    waiter.previous = this.previous;
    waiter.next = this;
    this.previous = this.previous.next = waiter;
    return waiter;
  }

  leave(): void {
    this.previous.next = this.next;
    this.next.previous = this.previous;
    this.previous = this.next = this;
  }
}

/**
 * A span of time that ends by its timer, by hand, or with the span it was made within. Every wait happens inside one,
 * so ending a service's outermost span ends all its waits and timers.
 */
export class TimeLimit {
  /** Why it ended. Undefined while it runs. */
  reason: Error | undefined;
  private readonly waiters = new Waiter();
  private controller: AbortController | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly endsAt: number = Infinity,
  ) {}

  get remainingMs(): number {
    return Math.max(0, this.endsAt - this.clock.now());
  }

  /** Made on demand: most work never asks, and a signal costs more than the rest of this class. */
  get signal(): AbortSignal {
    if (!this.controller) {
      const controller = (this.controller = new AbortController());
      this.onEnd((reason) => controller.abort(reason));
    }
    return this.controller.signal;
  }

  end(reason: Error): void {
    if (this.reason) return;
    this.reason = reason;
    for (let first = this.waiters.next; first.listener; first = this.waiters.next) {
      first.leave();
      first.listener(reason);
    }
  }

  /** Settles as `promise` does, or fails when the span ends. */
  race<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const waiter = this.join(reject);
      promise.then(
        (value) => (waiter?.leave(), resolve(value)),
        (error: unknown) => (waiter?.leave(), reject(error)),
      );
    });
  }

  /** Runs `work` in a shorter span, and fails with `timedOut()` if that passes first. */
  within<T>(durationMs: number, timedOut: () => Error, work: (limit: TimeLimit) => Promise<T>): Promise<T> {
    // With one promise, because each costs a hook of AsyncLocalStorage, and every wait comes through here.
    return new Promise((resolve, reject) => {
      if (this.reason) throw this.reason;
      const inner = new TimeLimit(this.clock, Math.min(this.endsAt, this.clock.now() + durationMs));
      const waiter = this.waiters.append((reason) => inner.end(reason));
      const clearTimer = this.clock.after(durationMs, () => inner.end(timedOut()));
      const succeed = (value: T): void => (clearTimer(), waiter.leave(), resolve(value));
      const fail = (error: unknown): void => (clearTimer(), waiter.leave(), reject(error));
      try {
        work(inner).then(succeed, fail);
        inner.join(fail);
      } catch (error) {
        fail(error);
      }
    });
  }

  async sleep(delayMs: number): Promise<void> {
    let clearTimer: (() => void) | undefined;
    try {
      await this.race(new Promise<void>((resolve) => (clearTimer = this.clock.after(delayMs, resolve))));
    } finally {
      clearTimer?.();
    }
  }

  /** Returns the way to stop listening. */
  onEnd(listener: Listener): () => void {
    const waiter = this.join(listener);
    return () => waiter?.leave();
  }

  private join(listener: Listener): Waiter | void {
    return this.reason ? listener(this.reason) : this.waiters.append(listener);
  }
}
