import { accountRoutes } from "./accounts.ts";
import { approvalRoutes } from "./approvals.ts";
import { auditRoutes } from "./audit.ts";
import { caseRoutes } from "./cases.ts";
import { channelRoutes } from "./channels.ts";
import { attachmentRoutes, conversationRoutes } from "./conversations.ts";
import { knowledgeRoutes } from "./knowledge.ts";
import { mcpRoutes } from "./mcp.ts";
import { modelRoutes } from "./models.ts";
import { operationRoutes } from "./operations.ts";
import { pageRoutes } from "./pages.ts";
import { peopleRoutes, ssoRoutes } from "./people.ts";
import { pluginRoutes } from "./plugins.ts";
import { policyRoutes } from "./policy.ts";
import { projectRoutes } from "./projects.ts";
import { proposalRoutes } from "./proposals.ts";
import { retentionRoutes } from "./retention.ts";
import { scheduleRoutes } from "./schedules.ts";
import { skillRoutes } from "./skills.ts";
import { slackRoutes } from "./slack.ts";
import { usageRoutes } from "./usage.ts";
import { workspaceRoutes } from "./workspaces.ts";

export const routes = {
  ...accountRoutes,
  ...approvalRoutes,
  ...attachmentRoutes,
  ...auditRoutes,
  ...conversationRoutes,
  ...mcpRoutes,
  ...skillRoutes,
  ...knowledgeRoutes,
  ...retentionRoutes,
  ...modelRoutes,
  ...operationRoutes,
  ...peopleRoutes,
  ...pluginRoutes,
  ...proposalRoutes,
  ...policyRoutes,
  ...slackRoutes,
  ...channelRoutes,
  ...pageRoutes,
  ...ssoRoutes,
  ...usageRoutes,
  ...workspaceRoutes,
  ...projectRoutes,
  ...caseRoutes,
  ...scheduleRoutes,
};

export type RouteName = keyof typeof routes;
