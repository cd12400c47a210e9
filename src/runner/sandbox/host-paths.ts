import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Variables } from '../../system/environment.js';
import { isInside, realLocation, textIfPresent } from '../../system/files.js';
import type { SandboxPolicy } from './sandbox.js';

// What a sandbox shows of the host. Homes are hidden whole and toolchains let back in, since no list of
// credential stores is ever complete.

const PRIVATE_FOLDERS = ['/home', '/root', '/run', '/var/run', '/var/tmp', '/mnt/wsl', '/mnt/c/Users'];

/** Kept among the caches, though nothing would fetch them again during a run. */
export const DOWNLOADED_PROGRAMS = [
  '.cache/node/corepack',
  '.cache/ms-playwright',
  '.cache/puppeteer',
  '.cache/Cypress',
];

const TOOLCHAINS_IN_HOME = [
  ...['.nvm', '.fnm', '.volta', '.nodenv', '.bun/bin', '.deno/bin', '.pyenv', '.rbenv', '.rustup', '.asdf', '.sdkman'],
  ...['.tool-versions', '.nix-profile', '.config/go/env', '.config/mise', '.local/lib', '.local/pipx'],
  ...['fnm', 'mise', 'pipx', 'pnpm', 'uv/python', 'uv/tools'].map((name) => `.local/share/${name}`),
  ...DOWNLOADED_PROGRAMS,
];

const REGISTRY_SETTINGS_IN_HOME = [
  '.npmrc',
  '.yarnrc',
  '.yarnrc.yml',
  '.pip',
  '.config/pip',
  '.config/uv',
  '.m2/settings.xml',
];

/** These would point at folders that are read-only here. Their contents appear at the usual place in the home. */
export const RELOCATED_VARIABLES = ['CARGO_HOME', 'GOPATH', 'GOMODCACHE'];

interface Needs {
  /** The user's settings for package registries, which may hold tokens. */
  registrySettings: boolean;
  /** The user's Cargo, Go and Maven caches. */
  packageCaches: boolean;
  network: boolean;
}

/** The part of a sandbox's policy that depends on this machine. */
export function hostPolicy(env: Variables, needs: Needs) {
  return {
    homeContents: homeContents(needs),
    hiddenFolders: [...privateFolders(), ...credentialFolders()],
    hiddenFiles: [...credentialFiles(), ...hostSockets()],
    readable: [...toolchainPaths(env), ...(needs.network ? ['/etc/resolv.conf'] : [])],
    network: needs.network,
  } satisfies Partial<SandboxPolicy>;
}

const privateFolders = (): string[] => [
  ...PRIVATE_FOLDERS,
  '/tmp',
  homedir(),
  tmpdir(),
  process.env.XDG_RUNTIME_DIR ?? '/run',
];

const cargoHome = () => process.env.CARGO_HOME ?? join(homedir(), '.cargo');

function onHost(placeInHome: string): string {
  const { XDG_CONFIG_HOME } = process.env;
  const isRelocated = XDG_CONFIG_HOME && placeInHome.startsWith('.config/');
  return isRelocated ? join(XDG_CONFIG_HOME, relative('.config', placeInHome)) : join(homedir(), placeInHome);
}

/** Pairs of a path on the host and its place in the home. */
function homeContents({ registrySettings, packageCaches }: Needs): [source: string, place: string][] {
  const { GOMODCACHE, GOPATH = join(homedir(), 'go') } = process.env;
  const names = [
    ...TOOLCHAINS_IN_HOME,
    ...(registrySettings ? REGISTRY_SETTINGS_IN_HOME : []),
    ...(packageCaches ? ['.m2/repository'] : []),
  ];
  const ofCargo = ['bin', 'config.toml', 'config', ...(packageCaches ? ['registry', 'git'] : [])];
  const contents = names.map((name): [string, string] => [onHost(name), name]);
  for (const name of ofCargo) contents.push([join(cargoHome(), name), `.cargo/${name}`]);
  if (packageCaches) contents.push([GOMODCACHE ?? join(GOPATH, 'pkg/mod'), 'go/pkg/mod']);
  return contents;
}

/** The programs on PATH, the installations around them, and what the toolchain and certificate variables name. */
export function toolchainPaths(env: Variables): string[] {
  const onPath = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const linked = onPath.flatMap(linkedPrograms);
  // A link may lead into one of the user's projects, whose ignored files hold secrets.
  const aroundLinked = installationsAround(linked.map((program) => dirname(realLocation(program)))).filter(
    (prefix) => !isInProject(prefix),
  );
  const named = Object.entries(env).flatMap(([name, value]) =>
    /^(RUSTUP|JAVA|VOLTA|PNPM|COREPACK|MAVEN|M2|GRADLE|ANDROID)_HOME$|ENV_ROOT$|^(GO|DOTNET_)ROOT$|^(NVM|ASDF|MISE)\w*_DIR$|CERT|CA_BUNDLE$|CAINFO$/.test(
      name,
    )
      ? [value]
      : [],
  );
  return [...onPath, ...installationsAround(onPath), ...linked, ...aroundLinked, ...named.filter(isAbsolute)];
}

const installationsAround = (folders: string[]) =>
  [...new Set(folders)]
    .filter((folder) => ['bin', 'shims'].includes(basename(folder)))
    .map((folder) => dirname(folder))
    .filter((prefix) => ['lib', 'versions', 'pkg/tool'].some((part) => existsSync(join(prefix, part))));

/** A home may itself be a repository, of dotfiles. */
const isInProject = (folder: string): boolean =>
  folder !== dirname(folder) &&
  folder !== realLocation(homedir()) &&
  (existsSync(join(folder, '.git')) || isInProject(dirname(folder)));

/** Where the links in a private folder lead. If one led nowhere, the next program of that name would run unnoticed. */
function linkedPrograms(folder: string): string[] {
  if (!privateFolders().some((hidden) => isInside(hidden, folder)) || !existsSync(`${folder}/.`)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => resolve(realLocation(folder), readlinkSync(join(folder, name))))
    .filter((path) => existsSync(path) && statSync(path).isFile() && (statSync(path).mode & 0o111) !== 0);
}

/** Secrets that can lie outside the home, or inside a toolchain's folder. */
function credentialFiles(): string[] {
  const { KUBECONFIG = '', AWS_SHARED_CREDENTIALS_FILE, GOOGLE_APPLICATION_CREDENTIALS, NETRC } = process.env;
  const named = [...KUBECONFIG.split(delimiter), AWS_SHARED_CREDENTIALS_FILE, GOOGLE_APPLICATION_CREDENTIALS, NETRC];
  const usual = [join(cargoHome(), 'credentials'), join(cargoHome(), 'credentials.toml'), '/etc/shadow'];
  return [...named, ...usual].filter((path): path is string => path !== undefined && isAbsolute(path));
}

function credentialFolders(): string[] {
  const { XDG_CONFIG_HOME, GNUPGHOME, DOCKER_CONFIG, GH_CONFIG_DIR } = process.env;
  return [XDG_CONFIG_HOME, GNUPGHOME, DOCKER_CONFIG, GH_CONFIG_DIR].filter(
    (path): path is string => !!path && isAbsolute(path),
  );
}

/** A read-only mount does not stop a connection to a socket file. */
export function hostSockets(): string[] {
  const listening = textIfPresent('/proc/net/unix')?.match(/(?<= )\/.*$/gm) ?? [];
  return [...new Set([...listening, process.env.SSH_AUTH_SOCK ?? '/'])].filter(
    (path) => existsSync(path) && !lstatSync(path, { throwIfNoEntry: false })?.isDirectory(),
  );
}
