export type Variables = Record<string, string>;

const ALWAYS = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+)$/;

/** Where version managers and compilers are installed, and which version is meant. */
const TOOLCHAINS =
  /^((RUSTUP|CARGO|JAVA|VOLTA|PNPM|COREPACK)_HOME|RUSTUP_TOOLCHAIN|(PYENV|RBENV|NODENV)_(ROOT|VERSION)|GO(ROOT|PATH|MODCACHE)|(NVM|ASDF|ASDF_DATA|MISE_DATA)_DIR|SDKROOT)$/;

/** Which compiler, libraries and Python environment the user builds with. */
const BUILD =
  /^(CC|CXX|(LD_)?LIBRARY_PATH|PKG_CONFIG_PATH|CMAKE_PREFIX_PATH|CGO_ENABLED|GOTOOLCHAIN|VIRTUAL_ENV|CONDA_PREFIX|(MAVEN|M2|GRADLE|ANDROID)_HOME|DOTNET_ROOT)$/;

/** What a package manager needs to reach its registry. */
const NETWORK =
  /^((https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|(NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE)|npm_config_registry|PIP_(INDEX_URL|CERT)|UV_(DEFAULT_INDEX|INDEX_URL)|GO(PROXY|SUMDB|PRIVATE)|CARGO_HTTP_CAINFO)$/i;

/** Not even when a policy asks: git's would lead to the user's repository, and the key signs. */
const NEVER = /^(GIT_|GATE_KEY)/;

/** These tie git to one repository, as in a hook. */
export const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|\w*OBJECT_DIRECTOR\w+)$/;

const FIXED: Variables = {
  // Without it, vitest and jest fill in missing snapshots and pass.
  CI: 'true',
  // Task caches can replay a pass for tests that did not run.
  NX_SKIP_NX_CACHE: 'true',
  NX_DAEMON: 'false',
  TURBO_FORCE: 'true',
  // pnpm would reinstall before each script, because the folder has moved.
  pnpm_config_verify_deps_before_run: 'false',
  npm_config_update_notifier: 'false',
  npm_config_audit: 'false',
};

/** A short fixed list, and the variables that the policy names. */
export function commandEnvironment(named: string[], { network }: { network: boolean }): Variables {
  const passes = (name: string) =>
    !NEVER.test(name) &&
    (named.includes(name) ||
      ALWAYS.test(name) ||
      TOOLCHAINS.test(name) ||
      BUILD.test(name) ||
      (network && NETWORK.test(name)));
  return { ...variablesWhere(passes), ...FIXED };
}

/** For a program that the user chose, such as MODEL_COMMAND, which needs its own settings and logins. */
export const userEnvironment = () => variablesWhere((name) => !NEVER.test(name));

const NOT_FOR_AGENTS = /^(GATE_KEY|SSH_AUTH_SOCK$|SSH_AGENT_PID$)/;

/** The user's own, for a coding agent. In a sandbox, what leads to the keys is left out. */
export const agentEnvironment = (isSandboxed: boolean) =>
  variablesWhere(
    (name) => !REPOSITORY_VARIABLES.test(name) && name !== 'GATE_KEY' && !(isSandboxed && NOT_FOR_AGENTS.test(name)),
  );

/** What `gate work` tells the gate commands that its agent runs. Nothing that is signed rests on it. */
export function runningWork(): { goal: string; feedback: string; contract?: string; isSandboxed: boolean } | undefined {
  const { GATE_WORK, GATE_GOAL: goal = '', GATE_FEEDBACK: feedback = '', GATE_WORK_CONTRACT } = process.env;
  return GATE_WORK
    ? { goal, feedback, contract: GATE_WORK_CONTRACT || undefined, isSandboxed: GATE_WORK === 'sandboxed' }
    : undefined;
}

export function variablesWhere(passes: (name: string) => boolean): Variables {
  const entries = Object.entries(process.env).flatMap(([name, value]) =>
    value !== undefined && passes(name) ? [[name, value]] : [],
  );
  return Object.fromEntries(entries);
}
