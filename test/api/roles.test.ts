import { expect, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { routes } from "../../core/api/routes.ts";
import { caseOf } from "../cases/support.ts";
import { draftOf } from "../proposals/support.ts";
import { startChat } from "../support/chat.ts";
import { mark } from "../support/model-server.ts";
import { addPerson } from "../support/people.ts";
import { startRove } from "../support/rove.ts";

const rove = await startRove();

// Everything that is asked for below belongs to this person, who is none of the callers.
const owner = await addPerson(rove, "member");
const chat = await startChat(owner);
rove.model.script({ calls: [mark("a"), mark("b")] });
await chat.send("Go");
const [approval, lost] = await chat.pending(2);
await rove.sql(
  "update calls set status = 'unknown', output = '', started_at = now() where id = $1",
  [lost.callId],
);
const [token] = (await owner.api.call("listTokens")).items;
const file = await owner.api.call("uploadAttachment", {
  params: chat.params,
  query: { name: "a" },
  file: new Blob(["a"]),
});
const bystander = await addPerson(rove, "member");
const invitation = await rove.api.call("invite", {
  body: { email: "invited@example.com", role: "member" },
});

const conversation = { params: chat.params };
const lent = { params: { ...chat.params, key: "a".repeat(64), callId: "a" }, body: { path: "/a" } };
await owner.api.call("attachWorkspace", lent);
const person = { params: bystander };
const profile = { ...rove.profile, name: "spare" };
const password = "a long enough password";

/** For each route: a request, then the status that a stranger, a member, an approver and an admin get, in that order. */
const ANYONE = (status: number) => [status, status, status, status];
const SIGNED_IN = (status = 200) => [401, status, status, status];
const ADMINS = (status = 200) => [401, 403, 403, status];
const PRIVATE = SIGNED_IN(404);

const TABLE: Record<string, [input: object, statuses: number[]]> = {
  getHealth: [{}, ANYONE(200)],
  getReady: [{}, ANYONE(200)],
  getSetup: [{}, ANYONE(200)],
  setUp: [{ body: { setupSecret: "", name: "a", email: "a@example.com", password } }, ANYONE(409)],
  signIn: [{ body: { email: owner.email, password } }, ANYONE(401)],
  recover: [{ body: { recoveryKey: "", password } }, ANYONE(401)],
  startDeviceSignIn: [{ body: { name: "a" } }, ANYONE(200)],
  pollDeviceSignIn: [{ body: { deviceCode: "" } }, ANYONE(200)],
  readInvitation: [{ body: { token: invitation.id } }, ANYONE(404)],
  acceptInvitation: [{ body: { token: invitation.id, name: "a", password } }, ANYONE(404)],
  getSignInMethods: [{}, ANYONE(200)],
  startSso: [{}, ANYONE(302)],
  finishSso: [{}, ANYONE(302)],

  receiveSlackEvent: [{ body: {} }, ANYONE(401)],
  receiveSlackClick: [{ body: {} }, ANYONE(401)],

  receiveChannelEvent: [{ ...conversation, body: {} }, ANYONE(404)],

  listPages: [{}, SIGNED_IN()],
  listActionRuns: [{}, SIGNED_IN()],
  runAction: [{ body: { pluginId: "a", action: "b", input: {} } }, SIGNED_IN(404)],
  receiveGitHubEvent: [{ body: {} }, ANYONE(401)],
  listProposals: [{ query: {} }, SIGNED_IN()],
  getProposal: [conversation, PRIVATE],
  reviseProposal: [{ ...conversation, body: draftOf("disk") }, PRIVATE],
  retryProposal: [conversation, PRIVATE],
  cancelProposal: [conversation, PRIVATE],
  draftCase: [conversation, PRIVATE],
  listCases: [{}, SIGNED_IN()],
  saveCase: [{ body: caseOf() }, SIGNED_IN(201)],
  getCase: [conversation, PRIVATE],
  editCase: [{ ...conversation, body: caseOf() }, PRIVATE],
  deleteCase: [conversation, PRIVATE],

  getSlackLink: [{}, SIGNED_IN()],
  startSlackLink: [{ body: {} }, SIGNED_IN(409)],
  confirmSlackLink: [{ body: { userId: "U1" } }, SIGNED_IN()],
  removeSlackLink: [{}, SIGNED_IN()],
  listActiveSkills: [{}, SIGNED_IN()],
  searchKnowledge: [{ query: { q: "disk" } }, SIGNED_IN()],
  getDocument: [conversation, SIGNED_IN(404)],
  getMe: [{}, SIGNED_IN()],
  getOpenApi: [{}, SIGNED_IN()],
  createToken: [{ body: { name: "a" } }, SIGNED_IN()],
  listTokens: [{}, SIGNED_IN()],
  decideDeviceSignIn: [{ body: { userCode: "a", decision: "deny" } }, SIGNED_IN(404)],
  changePassword: [{ body: { current: "wrong", password } }, SIGNED_IN(403)],
  createConversation: [{ body: {} }, SIGNED_IN()],
  listConversations: [{}, SIGNED_IN()],
  tap: [{ query: { tail: 1 } }, SIGNED_IN()],
  listModels: [{}, SIGNED_IN()],
  listApprovals: [{}, SIGNED_IN()],
  watchApprovals: [{}, SIGNED_IN()],
  listUnknownOutcomes: [{}, SIGNED_IN()],
  getFreeze: [{}, SIGNED_IN()],
  getMyBudget: [{}, SIGNED_IN()],
  setOwnModel: [{ body: { model: null } }, SIGNED_IN()],

  revokeToken: [{ params: token }, PRIVATE],
  listWorkspaceConversations: [{ params: lent.params }, SIGNED_IN()],
  attachWorkspace: [lent, PRIVATE],
  followWorkspaceCalls: [{ params: lent.params }, PRIVATE],
  answerWorkspaceCall: [lent, PRIVATE],
  listSchedules: [{}, SIGNED_IN()],
  createSchedule: [
    { body: { name: "a", prompt: "a", cron: "0 0 29 2 *", timeZone: "UTC" } },
    SIGNED_IN(),
  ],
  createTrigger: [{ body: { name: "a", prompt: "a" } }, SIGNED_IN()],
  previewSchedule: [{ body: { cron: "@daily", timeZone: "UTC" } }, SIGNED_IN()],
  listScheduleChannels: [{}, SIGNED_IN()],
  getSchedule: [conversation, PRIVATE],
  editSchedule: [{ ...conversation, body: {} }, PRIVATE],
  deleteSchedule: [conversation, PRIVATE],
  pauseSchedule: [conversation, PRIVATE],
  resumeSchedule: [conversation, PRIVATE],
  runSchedule: [conversation, PRIVATE],
  listRuns: [conversation, PRIVATE],
  replaceTriggerSecret: [conversation, PRIVATE],
  receiveAlert: [{ ...conversation, body: {} }, ANYONE(401)],
  listProjects: [{}, SIGNED_IN()],
  deleteProject: [conversation, PRIVATE],
  startResume: [{ ...conversation, body: { jobDescription: "a" } }, SIGNED_IN(409)],
  getResume: [conversation, PRIVATE],
  deleteResume: [conversation, SIGNED_IN()],
  getConversation: [conversation, PRIVATE],
  listEvents: [conversation, PRIVATE],
  listTurns: [conversation, PRIVATE],
  searchConversations: [{ query: { text: "a" } }, SIGNED_IN()],
  renameConversation: [{ ...conversation, body: { title: "Renamed" } }, PRIVATE],
  exportConversation: [conversation, PRIVATE],
  getTimeline: [{ params: { id: chat.id, turnId: approval.turnId } }, PRIVATE],
  switchModel: [{ ...conversation, body: { model: "scripted" } }, PRIVATE],
  uploadAttachment: [{ ...conversation, query: { name: "a" }, body: "a" }, PRIVATE],
  downloadAttachment: [{ params: { id: chat.id, attachmentId: file.id } }, PRIVATE],
  sendMessage: [{ ...conversation, body: { text: "a" } }, PRIVATE],
  cancelTurn: [conversation, PRIVATE],
  resumeTurn: [conversation, PRIVATE],
  deleteConversation: [conversation, PRIVATE],
  archiveConversation: [conversation, PRIVATE],
  restoreConversation: [conversation, PRIVATE],

  // A wrong digest stops those who may decide from using the request up.
  getApproval: [{ params: approval }, [401, 404, 200, 200]],
  decide: [{ params: approval, body: { decision: "approve", digest: "" } }, [401, 403, 409, 409]],
  editApproval: [{ params: approval, body: { digest: "", input: {} } }, [401, 403, 409, 409]],
  answerUnknownOutcome: [{ params: lost, body: { happened: true } }, [401, 404, 200, 409]],
  setFreeze: [{ body: { frozen: true } }, [401, 403, 200, 200]],
  checkPolicy: [{ body: { tool: "a", input: {}, role: "approver" } }, [401, 403, 200, 200]],

  getUsage: [{ query: { personId: owner.id } }, ADMINS()],
  getBudgets: [{}, ADMINS()],
  setBudgets: [{ body: {} }, ADMINS()],
  getMetrics: [{}, ADMINS()],
  getRecoveryKey: [{}, ADMINS()],
  replaceRecoveryKey: [{}, ADMINS()],
  saveModel: [{ body: profile }, ADMINS()],
  testModel: [{ body: profile }, ADMINS()],
  setDefaultModel: [{ params: profile }, ADMINS()],
  removeModel: [{ params: profile }, ADMINS()],
  getInstructions: [{}, ADMINS()],
  setInstructions: [{ body: { text: "" } }, ADMINS()],
  getPolicy: [{}, ADMINS()],
  setPolicy: [{ body: { rules: [] } }, ADMINS()],
  validatePolicy: [{ body: { rules: [] } }, ADMINS()],
  listAudit: [{}, ADMINS()],
  exportAudit: [{}, ADMINS()],
  verifyAudit: [{}, ADMINS()],
  listPeople: [{}, ADMINS()],
  createPerson: [
    { body: { name: "a", email: "a@example.com", password, role: "admin" } },
    ADMINS(),
  ],
  setRole: [{ ...person, body: { role: "approver" } }, ADMINS()],
  createPasswordLink: [person, ADMINS()],
  deactivate: [person, ADMINS()],
  reactivate: [person, ADMINS()],
  listInvitations: [{}, ADMINS()],
  invite: [{ body: { email: "b@example.com", role: "admin" } }, ADMINS()],
  revokeInvitation: [{ params: invitation }, ADMINS()],
  getSso: [{}, ADMINS()],
  saveSso: [{ body: {} }, ADMINS(400)],
  removeSso: [{}, ADMINS()],

  listSleepingCalls: [{}, SIGNED_IN()],
  revokeSleepingCall: [{ params: { callId: "a" }, body: {} }, PRIVATE],
  listGuards: [{}, SIGNED_IN()],
  getGuard: [conversation, PRIVATE],
  stopGuard: [{ ...conversation, body: {} }, PRIVATE],
  dismissGuard: [{ ...conversation, body: {} }, PRIVATE],

  signOut: [{}, SIGNED_IN()],
};

const callers = [
  undefined,
  await addPerson(rove, "member"),
  await addPerson(rove, "approver"),
  await addPerson(rove, "admin"),
];

// Anyone else is turned away from an admin's route before its input is read.
test("every route that is not in the table is for admins alone", async () => {
  for (const [name, { method }] of Object.entries(routes).filter(([name]) => !(name in TABLE))) {
    const url = createClient(rove.url).url(name, { params: new Proxy({}, { get: () => chat.id }) });
    const statuses = [];
    for (const caller of callers.slice(0, 3)) {
      const headers = caller && { authorization: `Bearer ${caller.token}` };
      statuses.push((await fetch(url, { method, headers })).status);
    }
    expect(statuses, name).toEqual([401, 403, 403]);
  }
});

test.each(Object.entries(TABLE))(
  "%s answers each role as it should",
  async (name, [input, expected]) => {
    const statuses = [];
    for (const caller of callers) {
      const response = await fetch(createClient(rove.url).url(name, input), {
        method: routes[name].method,
        redirect: "manual",
        headers: {
          "content-type": "application/json",
          ...(caller && { authorization: `Bearer ${caller.token}` }),
        },
        body: input.body && JSON.stringify(input.body),
      });
      statuses.push(response.status);
      if (name === "watchApprovals") await response.body.cancel();
      // No list leaks what its caller could not ask for by id.
      else if (caller?.role === "member")
        expect(await response.text()).not.toMatch(
          new RegExp([chat.id.slice(0, 8), token.id, owner.email].join("|")),
        );
    }
    expect(statuses).toEqual(expected);
  },
);

test("none of that changed anything of the owner's", async () => {
  expect(await owner.api.call("getConversation", conversation)).toMatchObject({ archived: false });
  expect(await chat.eventsOf("message.added")).toHaveLength(1);
  expect(await owner.api.call("getApproval", { params: approval })).toEqual(approval);
});
