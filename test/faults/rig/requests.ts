import { type Client, createClient } from "../../../core/api/client.ts";
import type { World } from "./world.ts";

export type Person = { name: string; token: string };

export const PATIENCE_MS = 15_000;

let sent = 0;

/** The next replica in rotation. */
export function nextUrl({ cluster }: World) {
  return cluster.urls[sent++ % cluster.urls.length];
}

export function clientOf(world: World, { token }: Person) {
  return createClient(nextUrl(world), { authorization: `Bearer ${token}` });
}

/** Whether a client would try again after this status. 0 stands for no answer. */
export const isPassing = (status = 0) => status === 0 || status === 429 || status >= 500;

/** Repeats a request, on one replica after another, until it gets a success or a refusal. */
export async function insist<T>(
  world: World,
  person: Person,
  request: (api: Client, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await request(clientOf(world, person), AbortSignal.timeout(PATIENCE_MS));
    } catch (error) {
      if (!isPassing(error.status)) throw error;
      await world.wait(Math.min(100 * 2 ** tries, 2000));
    }
  }
}

/** As `insist`, but a refusal is an answer too. `note` gets the status of every try. */
export function attempt<T>(
  world: World,
  person: Person,
  request: (api: Client, signal: AbortSignal) => Promise<T>,
  note: (status: number, answer?: T) => unknown = () => {},
) {
  return insist(world, person, (api, signal) =>
    request(api, signal).then(
      (answer) => void note(200, answer),
      (error) => {
        note(error.status ?? 0);
        if (isPassing(error.status)) throw error;
      },
    ),
  );
}

/** Moves a finished conversation past any period, and has Rove sweep until it is erased. */
export async function expire(world: World, id: string, word: string) {
  const { cluster, people, record } = world;
  await world.noteMarkers(id);
  const isErased = async () =>
    (await cluster.sql("select from conversations where id = $1 and erased_seq > 0", [id])).length;
  do {
    // A late result makes it young again, so it is copied and aged until it has gone.
    const [{ last_seq }] = await cluster.sql("select last_seq from conversations where id = $1", [
      id,
    ]);
    await world.noteEvents(id);
    await cluster.sql(
      "update conversations set updated_at = now() - interval '100 days' where id = $1 and last_seq = $2",
      [id, last_seq],
    );
    await insist(world, people.admin, (api, signal) => api.call("startSweep", { signal }));
    for (let looks = 0; looks < 10 && !(await isErased()); looks++) await world.wait(1000);
  } while (!(await isErased()));
  record.expired.push(word);
}
