// mysql2 sends one prepared statement at a time. Several can go in one round trip only as text.
import type { Statement } from '#core';

const write = /^\s*(insert|update|delete|replace)\b/i;
/** Rows come typed in another way in answer to text, and a number to sort by would name a column. */
const differsAsText = /;|\breturning\b|\b(order|group)\s+by\b/i;
const maxTextLength = 1024;

/** Printable ASCII with no quote or backslash, which every SQL mode and character set reads alike. */
const needsNoEscape = /^[ -&(-[\]-~]+$/;

type Value = string | Buffer | number | null;

/** Text goes in hexadecimal, which no SQL mode or character set can read as anything but its bytes. */
export function hexLiteral(value: Value): string {
  return typeof value === 'number' || value === null ? String(value) : `X'${Buffer.from(value).toString('hex')}'`;
}

/** The same bytes, at half the length where that is safe. */
export function shortLiteral(value: Value): string {
  return typeof value === 'string' && needsNoEscape.test(value) ? `_binary'${value}'` : hexLiteral(value);
}

export function writeOut({ strings, values }: Statement): string {
  return strings.reduce((text, piece, index) => {
    const value = values[index - 1] as Value;
    return `${text} ${typeof value === 'string' ? '_utf8mb4 ' : ''}${hexLiteral(value)} ${piece}`;
  });
}

/** The statements that mean the same when they are written out. */
export class PlainWrites {
  private readonly known = new WeakMap<object, boolean>();

  /** The server has taken it as a prepared statement, so each of its gaps stands where a value may. */
  noteAccepted({ strings }: Statement): void {
    if (!Object.isFrozen(strings) || this.known.has(strings)) return;
    const text = strings.join('?');
    this.known.set(strings, write.test(text) && !differsAsText.test(text));
  }

  has({ strings, values }: Statement): boolean {
    return this.known.get(strings) === true && values.every(isPlain);
  }
}

function isPlain(value: unknown): boolean {
  if (typeof value !== 'string') return value === null || Number.isSafeInteger(value);
  // MySQL gives a parameter its column's type, but would compute with a quoted amount as a float.
  return value.length <= maxTextLength && Number.isNaN(Number(value));
}
