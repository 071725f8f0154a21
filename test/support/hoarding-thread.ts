// A worker thread that fills this many megabytes of buffers. With more than one, it never answers.
import { parentPort } from "node:worker_threads";

const kept = [];
parentPort.on("message", (megabytes) => {
  kept.push(Buffer.alloc(megabytes * 2 ** 20));
  if (megabytes === 1) parentPort.postMessage("done");
});
