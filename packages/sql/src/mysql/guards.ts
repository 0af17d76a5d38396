import { errorCode } from '#core';
import type { Guards } from '../driver.js';
import { now } from './dialect.js';

/** None for a shared commit: MySQL cannot bound a wait for a lock to less than a second. */
export const mysqlGuards: Guards = {
  // Only a procedure can SIGNAL on a condition, but the largest integer plus one is an error in every mode.
  insert: (write, notAfter) => [write, { strings: [`SELECT ~0 + (${now.sql} > ${notAfter}) AS late`], values: [] }],
  whyUnmade(error) {
    if (errorCode(error) === 'ER_DUP_ENTRY') return 'beaten';
    return errorCode(error) === 'ER_DATA_OUT_OF_RANGE' ? 'late' : undefined;
  },
};
