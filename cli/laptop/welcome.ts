/** Gets a person at a terminal to a working server, however far an earlier launch came. */
import { Refusal } from "../../core/errors.ts";
import { Origin } from "../../core/settings.ts";
import { login } from "../commands/login.ts";
import { type Connection, chooseLaptop, connect, isConfigured, reachLaptop } from "../connect.ts";
import { savedToken, saveLaptop } from "../logins.ts";
import { openDataFolder } from "../serve/data-folder.ts";
import type { Form } from "../terminal/form.ts";
import { paragraph } from "../terminal/wrap.ts";
import { dataFolder } from "../workspace/places.ts";
import { signInHere } from "./account.ts";
import { connectModel } from "./model.ts";
import { LaptopServer } from "./server.ts";

const PLACES = [
  { isHere: true, label: "Start one on this machine", detail: "for you alone" },
  { isHere: false, label: "Sign in to your company's", detail: "needs its address" },
];

export async function welcome(form: Form): Promise<Connection> {
  if (!(await isConfigured())) await choosePlace(form);
  const folder = await chooseLaptop();
  if (folder === undefined) return connect();
  const laptop = await LaptopServer.open(folder);
  return leavingOnFailure(form, laptop, async () => {
    if (!(await isSignedIn(laptop))) await signInHere(form, laptop);
    return withModel(form, laptop);
  });
}

/** `rove login --local`. */
export async function loginHere(form: Form, folder: string | undefined): Promise<void> {
  const laptop = await LaptopServer.open(folder);
  await leavingOnFailure(form, laptop, async () => {
    if (!(await isSignedIn(laptop))) await signInHere(form, laptop);
    await saveLaptop(laptop.dataDir);
    const { name, email } = await (await withModel(form, laptop)).call("getMe");
    form.screen.line(["green", "✓ "], `Signed in to Rove on this machine as ${name} (${email}).`);
  });
  await laptop.leave(form.screen);
}

async function choosePlace(form: Form): Promise<void> {
  paragraph(form.screen, [], "Rove keeps conversations on a server, and none is set up yet.");
  const { isHere } = await form.choose("Server", PLACES);
  if (isHere) {
    const dataDir = await openDataFolder(await dataFolder());
    paragraph(form.screen, "dim", `Its data is kept in ${dataDir}`);
    return saveLaptop(dataDir);
  }
  const origin = await form.ask("Address", "such as https://rove.example.com", Origin);
  await login(origin);
  form.screen.line();
}

async function isSignedIn(laptop: LaptopServer): Promise<boolean> {
  if (!(await savedToken(laptop).catch(() => undefined))) return false;
  try {
    await (await reachLaptop(laptop)).call("getMe");
    return true;
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return false;
    throw error;
  }
}

async function withModel(form: Form, laptop: LaptopServer): Promise<Connection> {
  const server = await reachLaptop(laptop);
  const [{ role }, { items }] = await Promise.all([
    server.call("getMe"),
    server.call("listModels"),
  ]);
  if (role === "admin" && items.length === 0) {
    await connectModel(form, server);
    form.screen.line();
  }
  return server;
}

async function leavingOnFailure<T>(
  form: Form,
  laptop: LaptopServer,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    await laptop.leave(form.screen);
    throw error;
  }
}
