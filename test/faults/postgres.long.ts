import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { expect, test } from "vitest";
import { startChat, watch } from "../support/chat.ts";
import { cleanups, createDatabase, eventually, query, startRove } from "../support/rove.ts";

const real = new URL(await createDatabase());
const links = new Set<[Socket, Socket]>();
const relay = createServer((client) => {
  const server = connect(Number(real.port), real.hostname);
  client.pipe(server).pipe(client);
  for (const socket of [client, server]) socket.on("error", () => {});
  links.add([client, server]);
}).listen(0, "127.0.0.1");
await once(relay, "listening");
cleanups.push(async () => {
  relay.close();
  for (const link of links) for (const socket of link) socket.destroy();
});
const relayed = Object.assign(new URL(real), { port: relay.address().port });
const rove = await startRove({ env: { DATABASE_URL: relayed.href } });

test("connections that a firewall drops in silence are noticed by health and by streams", async () => {
  const viewer = await watch(rove.api, (await startChat(rove)).id);
  for (const [client, server] of links) {
    client.unpipe(server);
    server.unpipe(client);
  }
  await expect(rove.api.call("getHealth")).rejects.toMatchObject({ status: 503 });
  await eventually(() => expect(viewer.ended).toBe(true));
  await rove.kill();
});

test("a database that Rove cannot use gets one sentence", async () => {
  await query(real.href, "insert into kysely_migration values ('9999-later', '9999')");
  await expect(rove.start()).rejects.toThrow(
    /\nThis database was last used by a newer Rove; upgrade this one.\n$/,
  );

  const taken = await createDatabase();
  await query(taken, "create table people ()");
  await expect(rove.start({ DATABASE_URL: taken })).rejects.toThrow(
    /\nRove cannot set up its tables \(.*"people" already exists\); .*\n$/,
  );
});
