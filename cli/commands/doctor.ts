import { existsSync } from "node:fs";
import { Health } from "../../core/api/operations.ts";
import { type Finding, failed, ok, warning } from "../../core/operations.ts";
import { isLoopback, ownOrigins, portOf, type Settings } from "../../core/settings.ts";
import { chooseOrigin, notRove, type Server, serverAt, unreachable } from "../connect.ts";
import { savedPlaces, savedToken } from "../logins.ts";
import { dataFolderOf } from "../serve/data-folder.ts";
import { type Report, startReport } from "./doctor-report.ts";

export type DoctorOptions = { envFile?: string; remote?: boolean; json?: boolean };

/** A model may take a minute to answer, and a long audit log longer to verify. */
const DIAGNOSIS_TIMEOUT_MS = 600_000;

const isSet = (name: string): boolean => Boolean(process.env[name]?.trim());

/** With a server's settings or data, or else with no sign of a server anywhere else. */
async function isServersMachine({ envFile, remote }: DoctorOptions): Promise<boolean> {
  if (remote) return false;
  if (envFile || ["ROVE_DATA_DIR", "ROVE_SECRET"].some(isSet)) return true;
  if (existsSync(dataFolderOf(undefined))) return true;
  return !isSet("ROVE_URL") && !isSet("ROVE_TOKEN") && !(await savedPlaces()).latest;
}

export async function doctor(options: DoctorOptions): Promise<void> {
  const report = startReport(Boolean(options.json));
  if (await isServersMachine(options)) await checkFromServer(report, options);
  else await checkApi(report, undefined, failed);
  report.end();
}

/** A worker serves no API, and in a container the loopback address that people open leads nowhere. */
function hasNoWayToApi({ ROVE_ROLE: role, ROVE_URL: url, PORT: port }: Settings): boolean {
  if (!role || !isLoopback(url)) return false;
  return role === "worker" || portOf(new URL(url)) !== port;
}

async function checkFromServer(report: Report, { envFile }: DoctorOptions): Promise<void> {
  const { checkMachine, listeningAt } = await import("../serve/doctor/machine.ts");
  const machine = await checkMachine(report.examine, envFile);
  if (!machine) return;
  const { settings, dataDir, runningAt } = machine;
  if (hasNoWayToApi(settings)) {
    const own = listeningAt(settings);
    if (runningAt)
      await report.examine("Server", async () => judgeHealth(own, await readHealth(own)));
    const rest =
      "For models, connections and stuck work, run `rove doctor --remote` where you are signed in as an admin.";
    return report.add({
      name: "Installation",
      ...warning(`It is not tested from this replica. ${rest}`),
    });
  }
  const { latest } = await savedPlaces();
  if (isSet("ROVE_URL")) return checkApi(report, undefined, warning);
  // A token goes only to the origin that issued it, and loopback has several names.
  if (latest && (!envFile || ownOrigins(settings.ROVE_URL).includes(latest))) {
    const isStoppedHere =
      !runningAt && ownOrigins(`http://localhost:${settings.PORT}`).includes(latest);
    return isStoppedHere ? undefined : checkApi(report, latest, warning);
  }
  if (runningAt) await checkApi(report, runningAt, warning, dataDir);
}

async function checkApi(
  report: Report,
  given: string | undefined,
  ifSignedOut: (message: string) => Finding,
  dataDir?: string,
): Promise<void> {
  let reached: string | undefined;
  await report.examine("Server", async () => {
    const origin = await chooseOrigin(given);
    const health = await readHealth(origin);
    reached = health.postgres ? origin : undefined;
    return judgeHealth(origin, health);
  });
  const origin = reached;
  if (!origin) return;

  let admin: Server | undefined;
  await report.examine("Sign-in", async () => {
    const login = `run \`rove login ${origin}\``;
    const token =
      process.env.ROVE_TOKEN?.trim() ||
      (await savedToken(origin)) ||
      (dataDir && (await savedToken({ dataDir })));
    if (!token)
      return ifSignedOut(
        `You are not signed in; ${login}. For an admin, this then tests much more.`,
      );
    const refused = isSet("ROVE_TOKEN")
      ? "ROVE_TOKEN is not accepted; replace it."
      : `Your saved token is not accepted; ${login}.`;
    // fetch would quote it.
    if (/[^!-~]/.test(token)) return failed(refused);
    const server = serverAt(origin, token, refused);
    const { email, role } = await server.call("getMe");
    if (role !== "admin") return ok(`You are ${email}. For an admin, this tests much more.`);
    admin = server;
    return ok(`You are ${email}, an admin.`);
  });
  try {
    const diagnosis = await admin?.call("diagnose", {
      signal: AbortSignal.timeout(DIAGNOSIS_TIMEOUT_MS),
    });
    for (const check of diagnosis?.items ?? []) report.add(check);
  } catch (error) {
    await report.examine("Installation", () => Promise.reject(error));
  }
}

/** The client takes a 503 for an error, and here its body is the answer. */
async function readHealth(origin: string): Promise<Health> {
  const response = await fetch(`${origin}/health`, {
    signal: AbortSignal.timeout(15_000),
    redirect: "error",
  }).catch((error: unknown) => {
    throw unreachable(origin, error);
  });
  const { data } = Health.safeParse(await response.json().catch(() => undefined));
  if (!data) throw notRove(origin);
  return data;
}

export function judgeHealth(origin: string, health: Health): Finding {
  if (health.ok) return ok(`${origin} is ready.`);
  const parts = { Postgres: health.postgres, Temporal: health.temporal, "a worker": health.worker };
  const lost = Object.entries(parts).flatMap(([name, isUp]) => (isUp ? [] : name));
  if (lost.length === 0) return warning(`${origin} is stopping; ask again in a moment.`);
  if (health.postgres && health.temporal)
    return failed(`${origin} has no worker at work; start one with \`rove serve --role worker\`.`);
  return failed(
    `${origin} cannot reach ${lost.join(" or ")}; see its log, and run \`rove doctor\` on its machine.`,
  );
}
