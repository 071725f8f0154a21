import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent as lazy,
  redirect,
} from "@tanstack/react-router";
import { Loading } from "../ui/states.tsx";
import { isRefusal, queryClient } from "./api.ts";
import { Crashed, NotFound } from "./dead-ends.tsx";
import { meQuery, setupQuery } from "./queries.ts";

/** The router reads `?q=42` as a number. Filters are text, whatever they look like. */
function textOnly(search: Record<string, unknown>): Record<string, string | undefined> {
  return Object.fromEntries(
    Object.entries(search).map(([name, value]) => [
      name,
      typeof value === "object" || value === undefined ? undefined : String(value),
    ]),
  );
}

const root = createRootRoute({
  beforeLoad: async ({ location }) => {
    const { required } = await queryClient.ensureQueryData(setupQuery);
    if (required !== (location.pathname === "/setup")) {
      throw redirect({ to: required ? "/setup" : "/", replace: true });
    }
  },
});

const signedIn = createRoute({
  getParentRoute: () => root,
  id: "signed-in",
  beforeLoad: async () => {
    try {
      return { me: await queryClient.ensureQueryData(meQuery) };
    } catch (error) {
      // The page is already leaving for /sign-in, and should show nothing on its way.
      if (isRefusal(error, 401)) return new Promise<never>(() => {});
      throw error;
    }
  },
});

const shell = createRoute({
  getParentRoute: () => signedIn,
  id: "shell",
  component: lazy(() => import("./shell.tsx"), "Shell"),
});

const settings = createRoute({
  getParentRoute: () => shell,
  path: "settings",
  component: lazy(() => import("../settings/settings.tsx"), "Settings"),
});

const adminSettings = createRoute({
  getParentRoute: () => settings,
  id: "admin",
  beforeLoad: ({ context }) => {
    if (context.me.role !== "admin") throw redirect({ to: "/settings/tokens", replace: true });
  },
});

const routeTree = root.addChildren([
  createRoute({
    getParentRoute: () => root,
    path: "setup",
    component: lazy(() => import("../setup/setup.tsx"), "Setup"),
  }),
  createRoute({
    getParentRoute: () => root,
    path: "sign-in",
    validateSearch: ({ next }): { next?: string | undefined } => ({
      next: typeof next === "string" ? next : undefined,
    }),
    component: lazy(() => import("../sign-in/sign-in.tsx"), "SignIn"),
  }),
  createRoute({
    getParentRoute: () => root,
    path: "recover",
    component: lazy(() => import("../recover/recover.tsx"), "Recover"),
  }),
  signedIn.addChildren([
    createRoute({
      getParentRoute: () => signedIn,
      path: "device",
      component: lazy(() => import("../device/device.tsx"), "Device"),
    }),
    shell.addChildren([
      createRoute({
        getParentRoute: () => shell,
        path: "/",
        component: lazy(() => import("../chat/chat.tsx"), "NewChat"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "c/$id",
        remountDeps: ({ params }) => params.id,
        component: lazy(() => import("../chat/chat.tsx"), "Chat"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "approvals",
        validateSearch: textOnly,
        component: lazy(() => import("../approvals/inbox.tsx"), "Inbox"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "audit",
        validateSearch: textOnly,
        beforeLoad: ({ context }) => {
          if (context.me.role !== "admin") throw redirect({ to: "/", replace: true });
        },
        component: lazy(() => import("../audit/audit.tsx"), "Audit"),
      }),
      settings.addChildren([
        createRoute({
          getParentRoute: () => settings,
          path: "/",
          beforeLoad: () => {
            throw redirect({ to: "/settings/models", replace: true });
          },
        }),
        createRoute({
          getParentRoute: () => settings,
          path: "tokens",
          component: lazy(() => import("../settings/tokens.tsx"), "Tokens"),
        }),
        adminSettings.addChildren([
          createRoute({
            getParentRoute: () => adminSettings,
            path: "models",
            component: lazy(() => import("../settings/models.tsx"), "Models"),
          }),
        ]),
      ]),
    ]),
  ]),
]);

export const router = createRouter({
  routeTree,
  notFoundMode: "root",
  defaultPendingComponent: Loading,
  defaultErrorComponent: Crashed,
  defaultNotFoundComponent: NotFound,
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
