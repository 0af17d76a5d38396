import { type Database, InvalidOptionError } from '#core';
import type { Isolation } from './sharing/may-share.js';

/** Refuses, at start-up, the settings that would otherwise break a transaction much later. */
export async function assertSuitable(database: Database): Promise<void> {
  if (database.dialect === 'mysql') {
    // A statement that Tercet took for durable would sit in a transaction that nobody commits.
    const { rows } = await database.sql`SELECT @@autocommit AS enabled`;
    if (Number(rows[0]?.['enabled']) === 1) return;
    throw new InvalidOptionError('openDatabase: these MySQL connections have autocommit off. Turn it on.');
  }
  if (database.dialect === 'postgres') {
    // One emoji in an error's message would block its row for ever. SQL_ASCII keeps any bytes.
    const { rows } = await database.sql`SHOW server_encoding`;
    const encoding = String(rows[0]?.['server_encoding']);
    if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return;
    throw new InvalidOptionError(`openDatabase: the database's encoding is ${encoding}. Use one in UTF8.`);
  }
}

/** How the transactions on this server's connections see each other, unless told otherwise. */
export async function readIsolation(database: Database): Promise<Isolation> {
  if (database.dialect === 'sqlite') return 'fresh';
  const { rows } = await (database.dialect === 'postgres'
    ? database.sql`SELECT current_setting('default_transaction_isolation') AS "Value"`
    : database.sql`SHOW SESSION VARIABLES WHERE Variable_name IN ('transaction_isolation', 'tx_isolation')`);
  const level = String(rows[0]?.['Value']);
  if (/^read.(un)?committed$/i.test(level)) return 'fresh';
  return level === 'REPEATABLE-READ' ? 'snapshot-at-read' : 'strict';
}
