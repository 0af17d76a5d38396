import type { Command } from 'commander';
import { exitCodes } from '../exit-codes.js';
import { Inspector, MendRefusedError, NotFoundError } from '../inspect/index.js';
import type { Output } from '../output.js';
import { printJsonError } from '../terminal/json-error.js';
import { print, printable, toJson } from '../terminal/text.js';
import { type DatabaseFlags, databaseOption, usingDatabases } from './databases.js';

export interface CommonFlags extends DatabaseFlags {
  readonly json?: boolean;
}

export interface Answer<Name extends keyof Output> {
  readonly json: Output[Name];
  readonly lines: readonly string[];
  /** Something needs a person, or could not be done. */
  readonly finding?: boolean;
}

export function subcommand(program: Command, name: keyof Output, summary: string): Command {
  return program
    .command(name)
    .summary(summary)
    .addOption(databaseOption())
    .option('--json', 'print JSON, errors included');
}

/** Prints what `work` gives, unless it has printed for itself, and sets the exit code. */
export async function answering<Name extends keyof Output>(
  { json }: CommonFlags,
  work: () => Promise<Answer<Name> | undefined>,
): Promise<void> {
  try {
    const answer = await work();
    if (!answer) return;
    if (json) console.log(toJson(answer.json));
    else print(answer.lines);
    process.exitCode = answer.finding ? exitCodes.finding : exitCodes.success;
  } catch (error) {
    if (json) printJsonError(error);
    if (!isRefusal(error)) throw error;
    console.error(`error: ${printable(error.message)}`);
    process.exitCode = exitCodes.finding;
  }
}

export function inspecting<Name extends keyof Output>(
  flags: CommonFlags,
  work: (inspector: Inspector) => Promise<Answer<Name> | undefined>,
): Promise<void> {
  return answering(flags, () => usingDatabases(flags, (sources) => work(new Inspector(sources))));
}

export function isRefusal(error: unknown): error is MendRefusedError | NotFoundError {
  return error instanceof MendRefusedError || error instanceof NotFoundError;
}
