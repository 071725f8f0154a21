import type { ColumnType, Generated } from "kysely";
import type { Challenge, ListedTool, McpHealth } from "../../core/mcp.ts";

export type McpTables = {
  /**
   * An address and its secrets are sealed in one row, so that no reader can pair one revision's address
   * with another's token. The vault holds each secret as well, which has it masked.
   */
  mcpServers: {
    id: string;
    name: string;
    enabled: Generated<boolean>;
    revision: string;
    sealedTarget: string;
    sealedGrant: string | null;
    /** The only provider that may be shown the client secret that an admin entered. */
    clientIssuer: string | null;
    challenge: ColumnType<Challenge | null, never, string | null>;
    /** The lock on renewing the OAuth token. */
    renewingUntil: Date | null;
    tools: ColumnType<ListedTool[], never, string>;
    toolsDigest: Generated<string>;
    /** By name, so that a tool stays off when it vanishes and returns. */
    switchedOff: Generated<string[]>;
    status: Generated<McpHealth["status"]>;
    message: Generated<string>;
    checkedAt: Date | null;
    checkAt: Generated<Date>;
    /** The plugin that it came with. */
    installationId: string | null;
  };
  mcpSignIns: {
    stateHash: string;
    serverId: string;
    personId: string;
    sealed: string;
    expiresAt: Date;
  };
};
