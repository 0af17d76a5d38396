// Writes the report of the public API, or with --check fails if the committed one differs.
import { deepStrictEqual } from 'node:assert';
import { readFileSync, writeFileSync } from 'node:fs';
import { program } from 'commander';
import { format, resolveConfig } from 'prettier';
import { commandSynopsis } from './command.js';
import { publicDeclarations } from './declarations.js';

const reportPath = 'api-report.md';

const { check } = program.option('--check', 'compare, and write nothing').parse().opts<{ check?: boolean }>();
const { exports } = JSON.parse(readFileSync('package.json', 'utf8')) as { exports: Record<string, string> };
const entryPoints = Object.entries(exports)
  .filter(([, path]) => path.endsWith('.js'))
  .map(([subpath, path]) => [`tercet${subpath.slice(1)}`, path.replace(/\.js$/, '.d.ts')] as const);

const section = (heading: string, language: string, code: string): string =>
  `## ${heading}\n\n\`\`\`${language}\n${code}\n\`\`\``;
const outputTypes = publicDeclarations(new Map([['output', 'packages/console/dist/output.d.ts']]));
// Nobody can import these, so the list of their names is left out.
const commandOutput = [...outputTypes.values()].join('\n\n').replace(/^export \{.*\n\n/, '');
const parts = [
  '# Public API',
  '`npm run api` writes this file, and CI fails if it is out of date. See [the rules](CONTRIBUTING.md#compatibility).',
  ...[...publicDeclarations(new Map(entryPoints))].map(([heading, code]) => section(heading, 'ts', code)),
  section('The `tercet` command', 'text', commandSynopsis()),
  section('What it prints with `--json`', 'ts', commandOutput),
];
const report = await format(parts.join('\n\n'), { ...(await resolveConfig(reportPath)), filepath: reportPath });

if (check) {
  try {
    deepStrictEqual(report.split('\n'), readFileSync(reportPath, 'utf8').split(/\r?\n/));
    console.log(`The public API is as ${reportPath} says.`);
  } catch (error) {
    console.error((error as Error).message);
    console.error(`The public API (+) differs from ${reportPath} (-). If that is compatible, run npm run api.`);
    process.exitCode = 1;
  }
} else {
  writeFileSync(reportPath, report);
}
