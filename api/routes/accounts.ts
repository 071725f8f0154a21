import { timingSafeEqual } from "node:crypto";
import type { accountRoutes } from "../../core/api/accounts.ts";
import { Refusal } from "../../core/errors.ts";
import { fingerprint } from "../../db/crypto.ts";
import {
  collectDeviceSignIn,
  decideDeviceSignIn,
  startDeviceSignIn,
} from "../../db/device-sign-ins.ts";
import {
  completeSetup,
  findRecoveryAdmin,
  isSetupRequired,
  recover,
  replaceRecoveryKey,
} from "../../db/recovery.ts";
import { createToken, listTokens, revokeToken } from "../../db/tokens.ts";
import { channelOf } from "../access.ts";
import { clientAddress, clientIp, limited, limitedSignIn, spend } from "../attempts.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import { hashPassword, type SignIns } from "../sign-ins.ts";

function isSameSecret(a: string, b: string): boolean {
  return timingSafeEqual(Buffer.from(fingerprint(a)), Buffer.from(fingerprint(b)));
}

export function accountHandlers(
  services: Services,
  signIns: SignIns,
): Handlers<typeof accountRoutes> {
  const { db, settings, setupSecret } = services;
  return {
    getSetup: async () => ({ required: await isSetupRequired(db) }),

    async setUp({ body: { setupSecret: given, password, ...admin }, ...exchange }) {
      const closed = new Refusal(409, "Rove is already set up. Sign in instead.");
      if (!(await isSetupRequired(db))) throw closed;
      const limit = { key: `setup from ${await clientAddress(db, exchange)}`, max: 20 };
      const allowed = await limited(
        db,
        exchange,
        [limit],
        async () => isSameSecret(given, setupSecret) || undefined,
      );
      if (!allowed)
        throw new Refusal(
          401,
          "The setup secret is wrong. Open the link that Rove printed when it started.",
        );
      const recoveryKey = await completeSetup(db, channelOf(exchange.request), {
        ...admin,
        passwordHash: await hashPassword(password),
      });
      if (!recoveryKey) throw closed;
      return { recoveryKey };
    },

    async signIn({ body, ...exchange }) {
      const { result: signedIn, cookies } = await limitedSignIn(
        services,
        exchange,
        body.email,
        () =>
          signIns.begin(body, {
            channel: channelOf(exchange.request),
            address: clientIp(exchange),
          }),
      );
      if (!signedIn) throw new Refusal(401, "The email address or password is wrong.");
      exchange.reply.header("set-cookie", [...signedIn.cookies, ...cookies]);
      return signedIn.person;
    },

    async signOut({ caller, request, reply }) {
      if (caller.tokenId) await revokeToken(db, caller, caller.tokenId);
      else reply.header("set-cookie", await signIns.end(caller, request.headers.cookie ?? ""));
      return {};
    },

    async recover({ body, ...exchange }) {
      const limit = { key: `recovery from ${await clientAddress(db, exchange)}`, max: 10 };
      const recovered = await limited(db, exchange, [limit], () =>
        recover(db, {
          key: body.recoveryKey.toLowerCase(),
          channel: channelOf(exchange.request),
          hashPassword: () => hashPassword(body.password),
        }),
      );
      if (!recovered) throw new Refusal(401, "The recovery key is wrong, or has been used.");
      return recovered;
    },

    getRecoveryKey: async () => ({ holder: await findRecoveryAdmin(db) }),

    replaceRecoveryKey: async ({ caller }) => ({
      recoveryKey: await replaceRecoveryKey(db, caller),
    }),

    getMe: async ({ caller }) => caller,

    createToken: ({ caller, body }) => createToken(db, caller, { name: body.name, channel: "api" }),

    listTokens: async ({ caller }) => ({ items: await listTokens(db, caller.id) }),

    async revokeToken({ caller, params }) {
      await revokeToken(db, caller, params.id);
      return {};
    },

    async startDeviceSignIn({ body, ...exchange }) {
      await spend(db, exchange, {
        key: `device from ${await clientAddress(db, exchange)}`,
        max: 60,
      });
      const codes = await startDeviceSignIn(db, body.name);
      return { ...codes, verificationUrl: `${settings.ROVE_URL}/device`, intervalSeconds: 1 };
    },

    async decideDeviceSignIn({ caller, body, ...exchange }) {
      const status = body.decision === "approve" ? "approved" : "denied";
      const device = await limited(db, exchange, [{ key: `device by ${caller.id}`, max: 10 }], () =>
        decideDeviceSignIn(db, caller, body.userCode, status),
      );
      if (!device)
        throw new Refusal(
          404,
          "No terminal is waiting with that code. Check it, or run rove login again.",
        );
      return device;
    },

    pollDeviceSignIn: ({ body }) => collectDeviceSignIn(db, body.deviceCode),
  };
}
