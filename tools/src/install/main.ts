// Installs Tercet as users do, into applications outside the checkout, and runs the README's example in each.
import { equal, match } from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

interface Manifest {
  readonly exports: Record<string, string>;
  readonly devDependencies: Record<string, string>;
}

const checkout = process.cwd();
const manifest = JSON.parse(readFileSync('package.json', 'utf8')) as Manifest;
// These applications have no NestJS, which is what `tercet/nestjs` must tell them.
const subpaths = Object.keys(manifest.exports).filter((path) => !path.endsWith('.json') && path !== './nestjs');

// Nothing here needs a fast SQLite, and a fully optimised one takes minutes to compile.
const env = { ...process.env, CFLAGS: '-Og', CXXFLAGS: '-Og', TERCET_SECRET: 'a secret for the example' };

function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, {
    cwd,
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: 600_000,
  });
}

function readmeBlock(language: string): string {
  const block = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'ms').exec(readFileSync('README.md', 'utf8'))?.[1];
  if (block === undefined) throw new Error(`The README has no ${language} block.`);
  return block;
}

/** The console's page is read from files, which no import would miss. */
const fetchConsolePage = `
import { once } from 'node:events';
import { createServer } from 'node:http';
import { consoleHandler } from 'tercet/console';
import { openDatabase } from 'tercet/sql';
const databases = [await openDatabase('sqlite::memory:')];
const server = createServer(consoleHandler({ databases, authorize: () => true })).listen(0, '127.0.0.1');
await once(server, 'listening');
for (const path of ['', 'page/main.js', 'page/theme.css']) {
  console.log((await fetch('http://127.0.0.1:' + server.address().port + '/' + path)).status);
}
process.exit();`;

function checkInstall(app: string, source: string, compilerFlags: string[]): void {
  mkdirSync(app);
  writeFileSync(
    join(app, 'package.json'),
    JSON.stringify({ type: 'module', allowScripts: { 'better-sqlite3': true } }),
  );
  const others = ['better-sqlite3', 'typescript', '@types/node'].map(
    (name) => `${name}@${manifest.devDependencies[name]}`,
  );
  run(app, 'npm', 'install', '--no-audit', '--no-fund', '--loglevel=error', source, ...others);

  // Without skipLibCheck, so that our declarations may not lean on a driver that the application lacks.
  const specifiers = subpaths.map((path) => `tercet${path.slice(1)}`);
  writeFileSync(join(app, 'example.ts'), readmeBlock('ts'));
  writeFileSync(
    join(app, 'required.cts'),
    specifiers.map((name, n) => `export * as part${n} from '${name}';\n`).join(''),
  );
  const settings = ['--strict', '--target', 'es2022', '--lib', 'esnext', '--module', 'nodenext', '--types', 'node'];
  run(app, 'npx', 'tsc', ...settings, ...compilerFlags, 'example.ts', 'required.cts');

  equal(run(app, 'node', 'example.js'), readmeBlock('text'));
  run(app, 'node', 'required.cjs');
  equal(run(app, 'node', '--input-type=module', '--eval', fetchConsolePage), '200\n200\n200\n');
  match(run(app, 'node', '-e', "import('tercet/nestjs').catch((error) => console.log(error.message))"), /'@nestjs\//);
  console.log(`Installed from ${source}: the example compiles and runs, and CommonJS loads ${specifiers.join(', ')}.`);
}

const folder = mkdtempSync(join(tmpdir(), 'tercet-install-'));
try {
  const tarball = run(checkout, 'npm', 'pack', '--silent', '--pack-destination', folder).trim();
  checkInstall(join(folder, 'from-tarball'), join(folder, tarball), []);
  const commit = run(checkout, 'git', 'rev-parse', 'HEAD').trim();
  checkInstall(join(folder, 'from-git'), `git+${pathToFileURL(checkout).href}#${commit}`, ['--experimentalDecorators']);
} catch (error) {
  // The compiler reports on standard output.
  console.error((error as { stdout?: string }).stdout ?? '');
  throw error;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
