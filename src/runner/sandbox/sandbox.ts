import type { Invocation, Outcome } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';

/** What one command may reach, in terms that any sandbox can enforce. Where two paths overlap, the deeper one decides. */
export interface SandboxPolicy {
  writable: string[];
  /** Inside a writable folder, but not to be written. */
  readOnly: string[];
  /** Throwaway folders that stand in for the user's home and for /tmp. */
  home: string;
  tmp: string;
  /** What may be read of the real home: pairs of a path on the host and its place in the home. */
  homeContents: [source: string, place: string][];
  hiddenFolders: string[];
  hiddenFiles: string[];
  /** May be read, even inside a hidden folder. */
  readable: string[];
  network: boolean;
}

export interface Sandbox {
  /** As a receipt names it. */
  readonly name: string;
  /** Undefined when it works here. Being installed is not enough. */
  whyUnavailable(request: RequestScope): Promise<{ cause: string; hint?: string } | undefined>;
  run(request: RequestScope, invocation: Invocation, policy: SandboxPolicy): Promise<Outcome>;
}
