import { expect, test } from "vitest";
import { basicRequirement } from "../../core/policy/requirements.ts";
import { arrange } from "../../web/approvals/places.ts";

const me = { id: "me", name: "Me", email: "me@example.com", role: "approver" };

function request(id, { approvers = ["approver"], votes = [] } = {}) {
  const requirements = [{ ...basicRequirement("default", ""), approvers, votes: 0 }];
  return {
    id,
    digest: "",
    createdAt: id,
    requester: { id: "x" },
    editors: [],
    requirements,
    votes,
  };
}

const summary = (places) => places.map(({ key, mine, listed }) => [key, mine, listed]);

test("a card keeps its place once it is dealt with, and one that comes to need the reader joins at the end", () => {
  const before = arrange(
    [],
    [request("3"), request("2"), request("1", { approvers: ["admin"] })],
    me,
  );
  expect(summary(before)).toEqual([
    ["1", false, true],
    ["2", true, true],
    ["3", true, true],
  ]);
  const after = arrange(before, [request("3", { votes: [{ by: me }] }), request("1")], me);
  expect(summary(after)).toEqual([
    ["2", true, false],
    ["3", true, true],
    ["1", true, true],
  ]);
});

test("a request does not wait for someone who counts only under a rule that is already met", () => {
  const entry = request("1", { approvers: ["admin"] });
  entry.requirements.push({ ...basicRequirement("met", ""), votes: 1 });
  expect(summary(arrange([], [entry], me))).toEqual([["1", false, true]]);
});
