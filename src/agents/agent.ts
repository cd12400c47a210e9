import type { Argv } from '../core/policy/command.js';
import type { FileEditor } from '../system/file-editor.js';
import type { RequestScope } from '../system/request.js';

/** What gate knows of one coding agent. */
export interface Agent {
  /** As `--agent` takes it, and as its program is called. */
  name: string;
  /** Set in the shells that it starts. */
  shellVariable: string;
  /** Where its hooks go: from the repository's root, and for all of the user's projects. */
  projectFile: string;
  userFile(): string;
  hooks: HookFormat;
  /** What the user must still do once the hooks are installed. */
  manualStep?: { message: string; hint: string };
  /** The tools that write files. */
  writeTools: string[];
  /** For an agent that has its own way to resolve a tool's path. Gives none if the write may go outside the project. */
  resolvePath?(path: string, call: { tool: string; cwd: string; input: unknown }): Promise<string[]>;
  /** Where it keeps its login, settings and sessions. */
  state(): { folders: string[]; jsonFiles?: string[] };
  /** Spares the user a question about the new checkout that they have answered for their own. Gives what undoes it. */
  shareTrust?(request: RequestScope, run: Run): Promise<(() => Promise<void>) | undefined>;
  /** Passes the hooks and the prompt for one run. */
  launch(command: Argv, run: Run): Launch;
}

export interface HookFormat {
  /** `gate` is shell text that runs the gate. Says whether the file had to change. */
  install(file: string, gate: string, editor: FileEditor): boolean;
  uninstall(file: string, editor: FileEditor): void;
}

export interface Run {
  /** Shell text that runs the gate. */
  gate: string;
  prompt: string;
  checkout: string;
  mainCheckout: string;
  /** The agent's PATH, which leads to this gate first. */
  path: string;
  /** Lasts as long as the run. The agent can read it. */
  folder: string;
  /** The agent's own git folder. Only an agent in the sandbox has one. */
  gitDir?: string;
}

export interface Launch {
  argv: Argv;
  env?: Record<string, string>;
  /** Had to be written outside the run's folder, and goes when the run ends. */
  leftover?: string;
}
