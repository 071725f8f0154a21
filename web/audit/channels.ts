import type { Channel } from "../../core/people.ts";

export const CHANNELS: Record<Channel, string> = {
  web: "Web",
  cli: "Terminal",
  api: "API",
  slack: "Slack",
  plugin: "Plugin channel",
  schedule: "Schedule",
  trigger: "Trigger",
};
