import { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { addApprovalCommands } from "./commands/approvals-menu.ts";
import { addAuditCommands } from "./commands/audit-menu.ts";
import { addModelCommands } from "./commands/auth-menu.ts";
import { addCaseCommands } from "./commands/cases-menu.ts";
import { addChatCommands } from "./commands/chat-menu.ts";
import { addCompletionCommand } from "./commands/completion-menu.ts";
import { addKnowledgeCommands } from "./commands/knowledge-menu.ts";
import { addLoginCommands } from "./commands/login-menu.ts";
import { addMcpCommands } from "./commands/mcp-menu.ts";
import { addOperateCommands } from "./commands/operate-menu.ts";
import { addPluginCommands } from "./commands/plugin-menu.ts";
import { addPolicyCommands } from "./commands/policy-menu.ts";
import { addProjectCommands } from "./commands/projects-menu.ts";
import { addProposalCommands } from "./commands/proposals-menu.ts";
import { addRetentionCommands } from "./commands/retention-menu.ts";
import { addScheduleCommands } from "./commands/schedules-menu.ts";
import { addServeCommands } from "./commands/serve-menu.ts";
import { addSkillCommands } from "./commands/skills-menu.ts";
import { stderr } from "./terminal/screen.ts";

/** A menu imports each command when it runs, so that `--help` loads little more than commander. */
const MENUS = [
  addChatCommands,
  addProjectCommands,
  addApprovalCommands,
  addScheduleCommands,
  addModelCommands,
  addMcpCommands,
  addSkillCommands,
  addKnowledgeCommands,
  addRetentionCommands,
  addPluginCommands,
  addProposalCommands,
  addCaseCommands,
  addPolicyCommands,
  addAuditCommands,
  addLoginCommands,
  addServeCommands,
  addOperateCommands,
  addCompletionCommand,
];

export function createProgram(): Command {
  const program = new Command("rove")
    .description("Talk to Rove, and approve what it does. With no command, chat about this folder.")
    .version(manifest.version)
    .enablePositionalOptions()
    .helpCommand(true)
    .configureOutput({ writeErr: (text) => stderr.write(text) })
    .addHelpText("after", "\nSet ROVE_URL and ROVE_TOKEN to work without `rove login`.");
  for (const addMenu of MENUS) addMenu(program);
  return program;
}
