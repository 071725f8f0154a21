import { queryClient } from "../app/api.ts";

export const SCHEDULES = ["schedules"];

/** Runs begin and end by themselves. */
export const LIVE = { refetchInterval: 5000 };

/** A run that begins changes the list of conversations too. */
export async function refresh(): Promise<void> {
  void queryClient.invalidateQueries({ queryKey: ["conversations"] });
  await queryClient.invalidateQueries({ queryKey: SCHEDULES });
}
