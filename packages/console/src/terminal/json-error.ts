import { errorCode, errorMessage } from '#core';
import { CommanderError } from 'commander';
import type { ErrorOutput } from '../output.js';
import { toJson } from './text.js';

export function printJsonError(thrown: unknown): void {
  const error: ErrorOutput['error'] =
    thrown instanceof CommanderError
      ? { code: 'usage', message: thrown.message.replace(/^error: /, '') }
      : { code: errorCode(thrown), message: errorMessage(thrown) };
  console.log(toJson({ error }));
}
