import type { JsonObject } from "../../core/json.ts";
import { SLACK_SCOPES } from "../../core/slack.ts";

/** It is the same whether or not DMs are allowed, so that changing that needs no reinstall. */
export function manifestFor(roveUrl: string, mode: "socket" | "http"): JsonObject {
  const requestUrl = (path: string): JsonObject =>
    mode === "http" ? { request_url: `${roveUrl}/api/slack/${path}` } : {};
  return {
    display_information: {
      name: "Rove",
      description: "Your company's AI agent. People approve what it does.",
    },
    features: {
      bot_user: { display_name: "Rove", always_online: true },
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    },
    oauth_config: { scopes: { bot: SLACK_SCOPES } },
    settings: {
      event_subscriptions: {
        ...requestUrl("events"),
        bot_events: ["app_mention", "message.channels", "message.groups", "message.im"],
      },
      interactivity: { is_enabled: true, ...requestUrl("interactivity") },
      socket_mode_enabled: mode === "socket",
      org_deploy_enabled: false,
      token_rotation_enabled: false,
    },
  };
}
