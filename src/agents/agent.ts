/** What gate knows of one coding agent. */
export interface Agent {
  /** As `--agent` takes it. */
  name: string;
  /** From the repository's root. */
  settingsFile: string;
  /** The event that comes before a tool is used. */
  beforeToolEvent: string;
  /** The tools that write files. */
  writeTools: string[];
  /** What the user must still do once the hook is installed. */
  manualStep?: { message: string; hint: string };
}
