import { Command } from 'commander';
import { addCheckParticipant } from './check-participant/command.js';
import { addOperatorCommands } from './operate/index.js';
import { printJsonError } from './terminal/json-error.js';
import { addConsole } from './web/command.js';

export function createProgram(): Command {
  const program = new Command('tercet').description('Tools for services that use Tercet.').exitOverride((error) => {
    // The flags have not been parsed, and a script still needs something to parse.
    if (error.exitCode !== 0 && process.argv.includes('--json')) printJsonError(error);
    throw error;
  });
  addOperatorCommands(program);
  addConsole(program);
  addCheckParticipant(program);
  return program;
}
