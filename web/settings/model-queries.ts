import { queryClient } from "../app/api.ts";
import { modelsQuery } from "../app/queries.ts";

export function refreshModels(): Promise<void> {
  return queryClient.invalidateQueries(modelsQuery);
}
