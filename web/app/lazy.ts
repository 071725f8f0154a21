import { lazyRouteComponent } from "@tanstack/react-router";
import { api } from "./api.ts";

/**
 * The router reloads the page when a screen's code cannot be fetched. That mends an upgrade, but with
 * Rove out of reach it would trade this page for the browser's own error.
 */
export const lazy: typeof lazyRouteComponent = (load, name) =>
  lazyRouteComponent(
    () =>
      load().catch(async (error: unknown) => {
        await api.call("getSetup").catch(() => {
          throw new Error("Rove could not be reached.");
        });
        throw error;
      }),
    name,
  );
