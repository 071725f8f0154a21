import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { hostOf, isListed, isLoopback, portOf, type Settings } from "../core/settings.ts";

export type AddressRules = {
  settings: Pick<Settings, "ROVE_URL" | "ROVE_ALLOWED_PRIVATE_HOSTS">;
  /** Refused on loopback, whatever the settings say. */
  ownPorts: number[];
};

/** Opens hosts that follow from Rove's own settings, which whoever runs it has chosen. */
export function allowing({ settings, ownPorts }: AddressRules, ...hosts: string[]): AddressRules {
  const ROVE_ALLOWED_PRIVATE_HOSTS = [...settings.ROVE_ALLOWED_PRIVATE_HOSTS, ...hosts];
  return { settings: { ...settings, ROVE_ALLOWED_PRIVATE_HOSTS }, ownPorts };
}

const KINDS: Record<string, string> = {
  unicast: "public",
  loopback: "loopback",
  unspecified: "unspecified",
  private: "private",
  uniqueLocal: "private",
  carrierGradeNat: "private",
  linkLocal: "link-local",
  multicast: "multicast",
};

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");

function kindOf(text: string): string {
  const address = ipaddr.process(text);
  const kind = KINDS[address.range()] ?? "reserved";
  if (address.kind() === "ipv4") return kind;
  // An IPv6-only network reaches every IPv4 host through this prefix.
  if (address.match(NAT64)) {
    const carried = ipaddr.fromByteArray(address.toByteArray().slice(12));
    return carried.range() === "unicast" ? "public" : "reserved";
  }
  return kind === "public" && !address.match(GLOBAL_IPV6) ? "reserved" : kind;
}

/** The addresses that a host stands for with no DNS asked, if it is such a host. */
export function fixedAddresses({ hostname }: URL): string[] | undefined {
  if (/(^|\.)localhost\.?$/.test(hostname)) return ["127.0.0.1", "::1"];
  const bare = hostname.replace(/^\[|\]$/g, "");
  return isIP(bare) ? [bare] : undefined;
}

function whyAddressRefused(url: URL, address: string, rules: AddressRules): string | undefined {
  const { settings, ownPorts } = rules;
  const kind = kindOf(address);
  const port = portOf(url);
  // A connection to 0.0.0.0 lands on loopback too.
  if ((kind === "loopback" || kind === "unspecified") && ownPorts.includes(port))
    return `Port ${port} of ${url.hostname} belongs to Rove's own services, which no setting opens.`;
  const literal = isIP(address) === 6 ? `[${address}]` : address;
  const isAllowed =
    kind === "public" ||
    (kind === "loopback" && isLoopback(settings.ROVE_URL)) ||
    [url.hostname, literal].some((host) => isListed(host, port, settings));
  if (isAllowed) return undefined;
  const subject = hostOf(literal) === url.hostname ? "is" : `leads to ${address}, which is`;
  return `${url.hostname} ${subject} not a public address (${kind}). To allow it, add ${url.host} to ROVE_ALLOWED_PRIVATE_HOSTS.`;
}

/**
 * Why Rove may not contact this address, if it may not. Without the DNS `answers` for its host,
 * these are only the checks that need none. One bad answer refuses them all.
 */
export function whyRefused(
  address: string | URL,
  rules: AddressRules,
  answers: string[] = [],
): string | undefined {
  const url = URL.parse(String(address));
  if (!url || !/^https?:$/.test(url.protocol))
    return "The address must be a URL such as https://example.com/path.";
  if (url.username || url.password) return "The address may not hold a user name or password.";
  const fixed = fixedAddresses(url);
  const refusal = (fixed ?? answers)
    .map((each) => whyAddressRefused(url, each, rules))
    .find(Boolean);
  if (refusal) return refusal;
  const mayBePlain =
    isListed(url.hostname, portOf(url), rules.settings) ||
    fixed?.every((each) => kindOf(each) === "loopback");
  if (url.protocol === "https:" || mayBePlain) return undefined;
  return `Use HTTPS for ${url.hostname}. Plain HTTP is only for the hosts in ROVE_ALLOWED_PRIVATE_HOSTS.`;
}
