export type Access = "sandbox" | "network" | "host";

export type Command = { command: string; access: Access; timeoutSeconds: number };

/** All that a command's description, and so its approval, depends on. */
export type ShellFacts = {
  /** What a worker can offer, the safest first. */
  levels: Access[];
  sandbox?: { kind: "bubblewrap"; listed: string[]; showsRootDisk: boolean } | { kind: "railway" };
};
