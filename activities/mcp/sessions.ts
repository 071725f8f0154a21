import { errorOutline } from "../../core/errors.ts";
import type { McpConnection } from "../../core/mcp.ts";
import { readLiveRevisions } from "../../db/mcp/servers.ts";
import type { Basics } from "../services.ts";
import { until } from "../until.ts";
import { Failure } from "./failure.ts";
import { openSession, type Session, type Wire } from "./session.ts";

export type Sessions = {
  /** Lends the connection's session, opening one if need be. One that fails is not lent again. */
  use<T>(
    connection: McpConnection,
    signal: AbortSignal,
    work: (session: Session) => Promise<T>,
  ): Promise<T>;
  /** Keeps a connection that is not saved from counting as outdated. */
  spare(connection: McpConnection): Disposable;
  closeOutdated(): Promise<void>;
  close(): Promise<void>;
};

type Entry = {
  connection: McpConnection;
  session: Session;
  users: number;
  isRetired: boolean;
  ending?: Promise<void>;
};

/** How soon another replica's change ends a program here. */
const SWEEP_MS = 2000;
/** Announcements of changed tools come in bursts. */
const SETTLE_MS = 1000;

/** How long a server may take to start and list its tools. `npx` may have to download it first. */
export function patienceSeconds({ target }: McpConnection): number {
  return "url" in target ? 8 : 90;
}

/** This process's sessions: one for each server, which all calls share. */
export function createSessions(
  { db, log }: Basics,
  wireFor: (connection: McpConnection) => Wire,
  onToolsChanged: (connection: McpConnection) => Promise<void>,
): Sessions {
  const entries = new Set<Entry>();
  const spared = new Set<McpConnection>();
  let isClosed = false;
  const note = (error: unknown): void =>
    log.warn({ error: errorOutline(error) }, "MCP upkeep failed");
  const sweeper = setInterval(() => closeOutdated().catch(note), SWEEP_MS).unref();

  function end(entry: Entry): Promise<void> {
    entry.isRetired = true;
    // Not at once, because ending a session announces that it has closed, which leads back here.
    entry.ending ??= Promise.resolve()
      .then(entry.session.end)
      .catch(note)
      .then(() => void entries.delete(entry));
    return entry.ending;
  }

  /** Calls that are under way in it get their own answers first. */
  function retire(entry: Entry): void {
    entry.isRetired = true;
    if (entry.users === 0) void end(entry);
  }

  function open(connection: McpConnection): Entry {
    let isSettling = false;
    const session = openSession(wireFor(connection), patienceSeconds(connection), {
      closed: () => void end(entry),
      toolsChanged() {
        if (isSettling) return;
        isSettling = true;
        setTimeout(() => {
          isSettling = false;
          if (!entry.isRetired) onToolsChanged(connection).catch(note);
        }, SETTLE_MS).unref();
      },
    });
    const entry: Entry = { connection, session, users: 0, isRetired: false };
    session.ready.catch(() => end(entry));
    entries.add(entry);
    return entry;
  }

  async function closeOutdated(): Promise<void> {
    const candidates = [...entries].filter(({ connection }) => !spared.has(connection));
    if (candidates.length === 0) return;
    const live = await readLiveRevisions(db);
    const outdated = candidates.filter(({ connection }) => !live.has(connection.revision));
    // Hanging up on a remote call would not stop it, only lose its result.
    await Promise.all(
      outdated.map((entry) => ("url" in entry.connection.target ? retire(entry) : end(entry))),
    );
  }

  return {
    closeOutdated,

    async use(connection, signal, work) {
      signal.throwIfAborted();
      if (isClosed) throw new Failure("not-sent", "Rove is shutting down.");
      const entry =
        [...entries].find(
          (each) => !each.isRetired && each.connection.revision === connection.revision,
        ) ?? open(connection);
      entry.users++;
      try {
        await until(signal, entry.session.ready);
        return await work(entry.session);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        if (error.kind === "lost" || error.kind === "session-ended") entry.isRetired = true;
        throw new Failure(error.kind, error.message, {
          ...error.details,
          stderr: entry.session.stderr(),
        });
      } finally {
        entry.users--;
        if (entry.isRetired) retire(entry);
      }
    },

    spare(connection) {
      spared.add(connection);
      // Its caller is given a moment to save it.
      return {
        [Symbol.dispose]: () => void setTimeout(() => spared.delete(connection), SWEEP_MS).unref(),
      };
    },

    async close() {
      isClosed = true;
      clearInterval(sweeper);
      await Promise.all([...entries].map(end));
    },
  };
}
