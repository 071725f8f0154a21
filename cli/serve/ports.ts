import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { StartError } from "../../core/errors.ts";

export type HeldPort = { port: number; release(): Promise<void> };

/** Keeps a port from everyone else until it is released. Port 0 means any free one. */
export async function holdPort(port: number, host = "127.0.0.1"): Promise<HeldPort> {
  const server = createServer((socket) => socket.destroy()).listen(port, host);
  await once(server, "listening").catch(({ code }: NodeJS.ErrnoException) => {
    throw new StartError(explain(code, port, host));
  });
  return {
    port: (server.address() as AddressInfo).port,
    release: () => new Promise((resolve) => server.close(() => resolve())),
  };
}

export async function freePort(): Promise<number> {
  const { port, release } = await holdPort(0);
  await release();
  return port;
}

function explain(code: string | undefined, port: number, host: string): string {
  if (code === "EADDRINUSE") return `Port ${port} is already in use; set PORT to another one.`;
  if (code === "EACCES")
    return `This user may not listen on port ${port}; set PORT to another one.`;
  return `ROVE_HOST must be an address of this machine, which ${host} is not (${code}).`;
}
