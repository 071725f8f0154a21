import { createRootRoute, createRoute, createRouter, redirect } from "@tanstack/react-router";
import { Loading } from "../ui/states.tsx";
import { isRefusal, queryClient } from "./api.ts";
import { Crashed, NotFound } from "./dead-ends.tsx";
import { lazy } from "./lazy.ts";
import { meQuery, setupQuery } from "./queries.ts";

type Search = Record<string, string | undefined>;

/** The router's own parser would read `?text=1e5` as a number. Here every value is text. */
function parseSearch(query: string): Search {
  return Object.fromEntries(new URLSearchParams(query));
}

function stringifySearch(search: Search): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(search)) {
    if (value !== undefined) query.set(name, value);
  }
  return query.size > 0 ? `?${query}` : "";
}

const anySearch = (search: Record<string, unknown>): Search => search as Search;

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
    if (context.me.role !== "admin") throw redirect({ to: "/settings/account", replace: true });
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
    validateSearch: anySearch,
    component: lazy(() => import("../sign-in/sign-in.tsx"), "SignIn"),
  }),
  createRoute({
    getParentRoute: () => root,
    path: "recover",
    component: lazy(() => import("../recover/recover.tsx"), "Recover"),
  }),
  createRoute({
    getParentRoute: () => root,
    path: "invitation",
    component: lazy(() => import("../invitation/invitation.tsx"), "InvitationPage"),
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
        component: lazy(() => import("../chat/new-chat.tsx"), "NewChat"),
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
        validateSearch: anySearch,
        component: lazy(() => import("../approvals/inbox.tsx"), "Inbox"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "audit",
        validateSearch: anySearch,
        beforeLoad: ({ context }) => {
          if (context.me.role !== "admin") throw redirect({ to: "/", replace: true });
        },
        component: lazy(() => import("../audit/audit.tsx"), "Audit"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "knowledge/$id",
        validateSearch: anySearch,
        component: lazy(() => import("../knowledge/document.tsx"), "DocumentPage"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "proposals",
        validateSearch: anySearch,
        component: lazy(() => import("../proposals/proposals.tsx"), "Proposals"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "proposals/$id",
        validateSearch: anySearch,
        component: lazy(() => import("../proposals/proposal.tsx"), "ProposalPage"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "pages",
        component: lazy(() => import("../pages/pages.tsx"), "Pages"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "schedules",
        validateSearch: anySearch,
        component: lazy(() => import("../schedules/schedules.tsx"), "Schedules"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "schedules/$id",
        validateSearch: anySearch,
        component: lazy(() => import("../schedules/schedule.tsx"), "SchedulePage"),
      }),
      createRoute({
        getParentRoute: () => shell,
        path: "cases",
        validateSearch: anySearch,
        component: lazy(() => import("../cases/cases.tsx"), "Cases"),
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
        createRoute({
          getParentRoute: () => settings,
          path: "account",
          component: lazy(() => import("../settings/account.tsx"), "AccountSettings"),
        }),
        createRoute({
          getParentRoute: () => settings,
          path: "usage",
          validateSearch: anySearch,
          component: lazy(() => import("../usage/usage.tsx"), "Usage"),
        }),
        adminSettings.addChildren([
          createRoute({
            getParentRoute: () => adminSettings,
            path: "plugins",
            validateSearch: anySearch,
            component: lazy(() => import("../plugins/plugins.tsx"), "Plugins"),
          }),
          createRoute({
            getParentRoute: () => adminSettings,
            path: "proposals",
            validateSearch: anySearch,
            component: lazy(() => import("../proposals/settings.tsx"), "ProposalSettings"),
          }),

          createRoute({
            getParentRoute: () => adminSettings,
            path: "slack",
            validateSearch: anySearch,
            component: lazy(() => import("../slack/slack.tsx"), "Slack"),
          }),
          createRoute({
            getParentRoute: () => adminSettings,
            path: "retention",
            validateSearch: anySearch,
            component: lazy(() => import("../retention/retention.tsx"), "Retention"),
          }),

          createRoute({
            getParentRoute: () => adminSettings,
            path: "mcp",
            validateSearch: anySearch,
            component: lazy(() => import("../mcp/servers.tsx"), "McpServers"),
          }),
          createRoute({
            getParentRoute: () => adminSettings,
            path: "skills",
            validateSearch: anySearch,
            component: lazy(() => import("../skills/skills.tsx"), "Skills"),
          }),
          createRoute({
            getParentRoute: () => adminSettings,
            path: "knowledge",
            validateSearch: anySearch,
            component: lazy(() => import("../knowledge/knowledge.tsx"), "Knowledge"),
          }),

          createRoute({
            getParentRoute: () => adminSettings,
            path: "people",
            component: lazy(() => import("../settings/people.tsx"), "People"),
          }),
          createRoute({
            getParentRoute: () => adminSettings,
            path: "policy",
            component: lazy(() => import("../policy/policy.tsx"), "PolicyEditor"),
          }),
          createRoute({
            getParentRoute: () => adminSettings,
            path: "sso",
            component: lazy(() => import("../settings/sso.tsx"), "Sso"),
          }),
          createRoute({
            getParentRoute: () => adminSettings,
            path: "models",
            component: lazy(() => import("../settings/models.tsx"), "Models"),
          }),
          createRoute({
            getParentRoute: () => adminSettings,
            path: "instructions",
            component: lazy(() => import("../settings/instructions.tsx"), "Instructions"),
          }),
          createRoute({
            getParentRoute: () => adminSettings,
            path: "budgets",
            component: lazy(() => import("../usage/budgets.tsx"), "CompanyBudgets"),
          }),
        ]),
      ]),
    ]),
  ]),
]);

export const router = createRouter({
  routeTree,
  parseSearch,
  stringifySearch,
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
