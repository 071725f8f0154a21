import { createHash } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Lets one launcher at a time change a folder. The lock is a listening socket, which the kernel
 * closes when its holder ends, however that happens.
 * @param {string} folder
 * @param {() => Promise<void>} work
 * @returns {Promise<void>}
 */
export async function withLock(folder, work) {
  const name = `rove-${createHash("sha256").update(folder).digest("hex").slice(0, 16)}`;
  const address = process.platform === "linux" ? `\0${name}` : join(tmpdir(), name);
  let lock = await take(address);
  if (!lock) console.error(`Waiting for another set-up of ${folder} to finish.`);
  while (!lock) {
    await sleep(200);
    lock = await take(address);
  }
  try {
    await work();
  } finally {
    lock.close();
  }
}

/**
 * @param {string} address
 * @returns {Promise<import("node:net").Server | undefined>}
 */
async function take(address) {
  const server = createServer((socket) => socket.destroy()).listen(address);
  try {
    await once(server, "listening");
    return server;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EADDRINUSE") throw error;
  }
  // Outside Linux the socket is a file, which outlasts a holder that was killed.
  if (!address.startsWith("\0")) {
    const probe = connect(address);
    await once(probe, "connect").catch(() => rmSync(address, { force: true }));
    probe.destroy();
  }
  return undefined;
}
