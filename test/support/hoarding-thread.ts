// A worker thread that fills this many megabytes of buffers. It answers only for one, or for
// none, after which it fails.
import { parentPort } from "node:worker_threads";

const kept = [];
parentPort.on("message", (megabytes) => {
  kept.push(Buffer.alloc(megabytes * 2 ** 20));
  if (megabytes <= 1) parentPort.postMessage("done");
  if (megabytes === 0) throw new Error("After the answer");
});
