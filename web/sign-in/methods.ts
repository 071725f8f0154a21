import { queryOptions } from "@tanstack/react-query";
import { api } from "../app/api.ts";

export const methodsQuery = queryOptions({
  queryKey: ["sign-in-methods"],
  queryFn: () => api.call("getSignInMethods"),
});
