import { accountRoutes } from "./accounts.ts";
import { approvalRoutes } from "./approvals.ts";
import { auditRoutes } from "./audit.ts";
import { conversationRoutes } from "./conversations.ts";
import { modelRoutes } from "./models.ts";
import { operationRoutes } from "./operations.ts";
import { peopleRoutes, ssoRoutes } from "./people.ts";
import { policyRoutes } from "./policy.ts";

export const routes = {
  ...accountRoutes,
  ...approvalRoutes,
  ...auditRoutes,
  ...conversationRoutes,
  ...modelRoutes,
  ...operationRoutes,
  ...peopleRoutes,
  ...policyRoutes,
  ...ssoRoutes,
};

export type RouteName = keyof typeof routes;
