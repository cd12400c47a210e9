// Builds dist/: a tiny entry, CommonJS bundles for the hooks and the everyday commands, and ES modules for the rest.

import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { generate } from './generate.js';

/** Finding and loading their many files one by one would take longer than most commands' own work. */
const INLINED = [
  'commander',
  'diff',
  'execa',
  'jsonc-parser',
  'picomatch',
  'proper-lockfile',
  'semver',
  'simple-git',
  'smol-toml',
];

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const external = Object.keys(dependencies).filter((name) => !INLINED.includes(name));

const inlineValidatorHelper = {
  name: 'inline-validator-helper',
  setup(bundler) {
    bundler.onResolve({ filter: /^ajv\/dist\/runtime\// }, ({ path }) => ({
      path: fileURLToPath(import.meta.resolve(path)),
    }));
  },
};

const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  plugins: [inlineValidatorHelper],
  logLevel: 'warning',
  metafile: true,
};

function writeLicences(...builds) {
  const inputs = builds
    .flatMap(({ metafile }) => Object.keys(metafile.inputs))
    .concat('node_modules/@vscode/tree-sitter-wasm');
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = readdirSync(folder).find((candidate) => /^licen[cs]e/i.test(candidate));
    return `${name}\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : license}`;
  });
  writeFileSync('dist/THIRD-PARTY-LICENSES.txt', texts.join('\n\n'));
}

/** The files in src/ that are for other programs to run. */
function copyAssets() {
  for (const file of readdirSync('src', { recursive: true }).filter((name) => /\.(py|sh)$/.test(name)))
    copyFileSync(`src/${file}`, `dist/assets/${basename(file)}`);
}

/** The parser's package has many more languages than gate reads, so only its runtime and these are shipped. */
function copyGrammars() {
  const grammars = ['javascript', 'typescript', 'tsx', 'python', 'go', 'rust', 'java'].map(
    (name) => `tree-sitter-${name}`,
  );
  copyFileSync('node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter.js', 'dist/assets/tree-sitter.cjs');
  for (const name of ['tree-sitter', ...grammars])
    copyFileSync(`node_modules/@vscode/tree-sitter-wasm/wasm/${name}.wasm`, `dist/assets/${name}.wasm`);
}

function writeTypes() {
  execFileSync('node_modules/.bin/tsc', ['--declaration', '--emitDeclarationOnly', '--outDir', 'dist/declarations'], {
    stdio: 'inherit',
  });
  mkdirSync('dist/types/core/generated', { recursive: true });
  for (const file of ['index.d.ts', 'core/generated/types.d.ts'])
    copyFileSync(`dist/declarations/${file}`, `dist/types/${file}`);
  rmSync('dist/declarations', { recursive: true });
}

await generate();
rmSync('dist', { recursive: true, force: true });
const commonJs = { ...shared, format: 'cjs', define: { 'import.meta.dirname': '__dirname' } };
const bundleOf = (name, entry, more) =>
  build({
    ...commonJs,
    entryPoints: [entry],
    entryNames: `${name}-[hash]`,
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    external,
    // The loader gives these bundles `require` only.
    supported: { 'dynamic-import': false },
    ...more,
  });
const bundles = {
  hooks: await bundleOf('hooks', 'src/cli/hook-entry.ts', { minify: true }),
  commands: await bundleOf('commands', 'src/cli/commands-entry.ts', { external: [...external, '*/mcp/server.js'] }),
};
const names = Object.entries(bundles).map(([name, { metafile }]) => [name, basename(Object.keys(metafile.outputs)[0])]);

await build({
  ...commonJs,
  entryPoints: ['src/cli/entry.ts'],
  outfile: 'dist/gate.cjs',
  external: ['./main.js'],
  // So that a Node that is too old gets as far as finding a newer one.
  target: 'node12',
  supported: { 'dynamic-import': true },
  define: { ...commonJs.define, BUNDLE_NAMES: JSON.stringify(Object.fromEntries(names)) },
  banner: { js: '#!/usr/bin/env node' },
});
const commands = await build({
  ...shared,
  entryPoints: { main: 'src/cli/main.ts', action: 'src/cli/action.ts', index: 'src/index.ts' },
  outdir: 'dist',
  format: 'esm',
  splitting: true,
  // For the inlined packages that are CommonJS.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  external,
});
// Each of these runs inside a test runner's process, so it must stand alone. node:test wants a function as the module.
const REPORTERS = 'src/runner/results/reporters/node';
await build({
  ...commonJs,
  entryPoints: readdirSync(REPORTERS).flatMap((file) => (file === 'shared.ts' ? [] : `${REPORTERS}/${file}`)),
  outdir: 'dist/assets',
  outExtension: { '.js': '.cjs' },
  target: 'node18',
  footer: { js: 'module.exports = module.exports.default ?? {};' },
});
// Projects commit this one, so it stays readable.
await build({ entryPoints: ['src/agents/opencode-plugin.ts'], outdir: 'dist/assets', format: 'esm' });

chmodSync('dist/gate.cjs', 0o755);
copyAssets();
copyGrammars();
writeLicences(commands);
writeTypes();
