/** A stand-in for an OpenTelemetry collector, which reads OTLP's protobuf by its field numbers. */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { cleanups } from "../support/rove.ts";

/** A message's fields by number. Varints are numbers, and all else is bytes. */
function decode(bytes: Buffer) {
  const fields = new Proxy({}, { get: (all, key) => (all[key] ??= []) });
  let at = 0;
  function varint() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) return value;
    }
  }
  while (at < bytes.length) {
    const tag = varint();
    const length = tag % 8 === 2 ? varint() : { 1: 8, 5: 4 }[tag % 8];
    fields[tag >> 3].push(length === undefined ? varint() : bytes.subarray(at, at + length));
    at += length ?? 0;
  }
  return fields;
}

function attributesOf(pairs: Buffer[]) {
  return Object.fromEntries(
    pairs.map(decode).map((pair) => {
      const value = decode(pair[2][0]);
      return [String(pair[1][0]), value[1][0]?.toString() ?? value[3][0]];
    }),
  );
}

function spansOf(body: Buffer) {
  return decode(body)[1]
    .map(decode)
    .flatMap((group) =>
      group[2]
        .flatMap((scope) => decode(scope)[2])
        .map(decode)
        .map((span) => ({
          resource: attributesOf(decode(group[1][0])[1]),
          traceId: span[1][0].toString("hex"),
          spanId: span[2][0].toString("hex"),
          parentId: span[4][0]?.toString("hex") || undefined,
          name: String(span[5][0]),
          start: span[7][0].readBigUInt64LE(),
          end: span[8][0].readBigUInt64LE(),
          attributes: attributesOf(span[9]),
          hasFailed: decode(span[15][0] ?? Buffer.of())[3][0] === 2,
        })),
    );
}

export async function startCollector(key: string) {
  const bodies: Buffer[] = [];
  const state = { isDown: false };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const isRight =
      `${request.method} ${request.url}` === "POST /v1/traces" &&
      request.headers["content-type"] === "application/x-protobuf" &&
      request.headers.authorization === `Bearer ${key}`;
    if (isRight && !state.isDown) bodies.push(body);
    response.writeHead(isRight && !state.isDown ? 200 : 400).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  cleanups.push(async () => server.close().closeAllConnections());
  return Object.assign(state, {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    received: () => Buffer.concat(bodies).toString("latin1"),
    traceOf: (turnId: string) =>
      bodies.flatMap(spansOf).filter(({ traceId }) => traceId === turnId.replaceAll("-", "")),
  });
}
