import { Refusal } from "../../../core/errors.ts";
import type { Settings } from "../../../core/settings.ts";
import { SLACK_SCOPES, type SlackSecrets, type Workspace } from "../../../core/slack.ts";
import { oneLine } from "../../../core/text.ts";
import { askWith, type SlackFault } from "./client.ts";

function refusedAs(field: keyof SlackSecrets, advice: string): (fault: SlackFault) => never {
  return ({ code, message }) => {
    throw new Refusal(
      400,
      code ? `${field}: Slack answered ${code}. ${advice}` : `${message} Nothing was saved.`,
    );
  };
}

export async function checkTokens(
  settings: Settings,
  { botToken, appToken }: SlackSecrets,
): Promise<Workspace> {
  const advice = "Copy the Bot User OAuth Token, which begins with xoxb-.";
  const [asBot, asApp] = [askWith(settings, botToken), askWith(settings, appToken)];
  const identity = await asBot((web) => web.auth.test()).catch(refusedAs("botToken", advice));
  const { team_id: teamId, user_id: botUserId, response_metadata: metadata } = identity;
  // With a person's token, Rove would speak as them and read all that they can.
  if (!teamId || !botUserId || /^(xoxe\.)?xoxp-|^xapp-/.test(botToken ?? ""))
    throw new Refusal(400, `botToken: That is not a workspace's bot token. ${advice}`);
  if (appToken) {
    await asApp((web) => web.apps.connections.open()).catch(
      refusedAs("appToken", "Make an app-level token (xapp-) with the scope connections:write."),
    );
  }
  return {
    teamId,
    botUserId,
    name: oneLine(identity.team ?? teamId),
    botName: oneLine(identity.user ?? "Rove"),
    url: identity.url?.startsWith("https://") ? identity.url : "https://app.slack.com/",
    missingScopes: SLACK_SCOPES.filter((scope) => metadata?.scopes?.includes(scope) === false),
  };
}
