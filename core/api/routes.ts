import { accountRoutes } from "./accounts.ts";
import { approvalRoutes } from "./approvals.ts";
import { conversationRoutes } from "./conversations.ts";
import { modelRoutes } from "./models.ts";
import { operationRoutes } from "./operations.ts";

export const routes = {
  ...accountRoutes,
  ...approvalRoutes,
  ...conversationRoutes,
  ...modelRoutes,
  ...operationRoutes,
};

export type RouteName = keyof typeof routes;
