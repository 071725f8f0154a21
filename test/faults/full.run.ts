import { randomInt } from "node:crypto";
import { test } from "vitest";
import { z } from "zod";
import { expectCleanRun } from "./rig/expect.ts";

const whole = (fallback: number) => z.coerce.number().int().min(1).default(fallback);
const env = z
  .object({
    ROVE_FAULTS_SEED: whole(randomInt(1, 1_000_000)),
    ROVE_FAULTS_TURNS: whole(2000),
    ROVE_FAULTS_COUNT: whole(200),
    ROVE_FAULTS_CONVERSATIONS: whole(40),
  })
  .parse(process.env);

test(`the guarantees hold under the faults of seed ${env.ROVE_FAULTS_SEED}`, () =>
  expectCleanRun({
    seed: env.ROVE_FAULTS_SEED,
    turns: env.ROVE_FAULTS_TURNS,
    faults: env.ROVE_FAULTS_COUNT,
    conversations: env.ROVE_FAULTS_CONVERSATIONS,
  }));
