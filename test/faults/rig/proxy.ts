import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";

/** Relays a loopback port, until it is told to lose something. */
export async function startProxy(port: number) {
  const sockets = new Set<Socket>();
  let loss: { request: RegExp; done(): void } | undefined;
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    let doomed: typeof loss;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.on("error", () => {}));
      from.on("close", () => {
        sockets.delete(from);
        to.end();
      });
    }
    near.on("data", (bytes) => {
      if (loss?.request.test(bytes.toString("latin1"))) [doomed, loss] = [loss, undefined];
      far.write(bytes);
    });
    near.on("close", () => doomed?.done());
    far.on("data", (bytes) => (doomed ? cut() : near.write(bytes)));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  function cut() {
    for (const socket of sockets) socket.destroy();
  }

  let queue = Promise.resolve();
  return {
    port: server.address().port as number,
    cut,
    /** Lets the next such request through, and cuts every connection in place of its answer. */
    cutAfter(request: RegExp) {
      queue = queue.then(() => new Promise((done) => (loss = { request, done })));
      return queue;
    },
    close() {
      server.close();
      cut();
    },
  };
}
