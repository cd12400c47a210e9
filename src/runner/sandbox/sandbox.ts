import type { Argv } from '../../core/policy/command.js';
import type { Invocation, Outcome } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';

/** Folders seen through each other, the lowest first. Writes go to `upper`, and leave the others as they are. */
export interface Layers {
  lower: string[];
  /** With an empty folder beside it, for the kernel. */
  upper?: { folder: string; work: string };
}

/** A folder of the host's, at another place. */
export interface MountedFolder {
  at: string;
  source: string | Layers;
  readOnly?: boolean;
}

/** What one command may reach, in terms that any sandbox can enforce. Where two paths overlap, the deeper one decides. */
export interface SandboxPolicy {
  writable: string[];
  mounts: MountedFolder[];
  /** Throwaway folders that stand in for the user's home and for /tmp. */
  home: string | Layers;
  tmp: string;
  /** What may be read of the real home: pairs of a path on the host and its place in the home. */
  homeContents: [source: string, place: string][];
  hiddenFolders: string[];
  hiddenFiles: string[];
  /** May be read, even inside a hidden folder. */
  readable: string[];
  network: boolean;
  /** The command sees itself as an ordinary user. Its rights on the host are the same. */
  asNobody?: boolean;
}

export const NOBODY = 65_534;

/** A coding agent may read the whole machine but for what is hidden, and it has the network. */
export interface AgentPolicy {
  writable: string[];
  /** Stay as they are, even inside a writable folder. */
  readOnly: string[];
  /** Start empty, may be written, and are thrown away. So is whatever is new at the top of the home. */
  throwaway: string[];
  /** Have what the host has, may be written, and are thrown away. */
  layered: string[];
  /** May be read, even inside a throwaway folder. */
  readable: string[];
  /** Files and folders that may not be read, wherever they lie. */
  secrets: string[];
  /** Pairs of a file on the host and the place where it appears, read-only. */
  standIns: [source: string, place: string][];
}

export interface Sandbox {
  /** As a receipt names it. */
  readonly name: string;
  /** Undefined when it works here. Being installed is not enough. */
  whyUnavailable(request: RequestScope): Promise<{ cause: string; hint?: string } | undefined>;
  run(request: RequestScope, invocation: Invocation, policy: SandboxPolicy): Promise<Outcome>;
  /** The command that runs one of the gate's own helpers, which sees the host and these mounts. */
  aroundHelper(argv: Argv, mounts: MountedFolder[]): Argv;
  /** The command that runs `argv` in the sandbox, and leaves it the terminal. `scratch` is for the sandbox's own files. */
  aroundAgent(argv: Argv, cwd: string, policy: AgentPolicy, scratch: string): Argv;
  /** For a command inside that one, which is to get Ctrl-C. */
  withSignals(argv: Argv): Argv;
  /** A command that succeeds where this sandbox can be started, such as inside itself. */
  trial(): Argv;
}
