import { queryOptions } from "@tanstack/react-query";
import { api } from "../app/api.ts";

export const pagesQuery = queryOptions({
  queryKey: ["plugins", "pages"],
  queryFn: () => api.call("listPages"),
});
