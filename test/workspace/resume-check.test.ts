import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findInventions } from "../../core/resume-check.ts";

const SUMMARIES = [
  `# ledger-api

A double-entry bookkeeping service in TypeScript on Node.js 22.4, with Postgres and \`express\`.
Requests go to a queue that three workers drain. It has 40 endpoints, 1,200 tests and 95% coverage.
Exports are kept in S3. Sign-in uses OAuth 2.0. A call times out after 250ms.`,
  "# tidy\n\nA command-line tool in Python that sorts photos by date. It handles 10k files a run.",
];

const JOB = `Senior Backend Engineer, Payments

You will build reliable services in Go and Rust on Kubernetes, and model access with Zanzibar.
Requirements:
- 5+ years of experience
- Strong communication skills
- Buildkite
- Experience with Kafka, gRPC and PostgreSQL`;

const check = (draft: string) => findInventions(draft, SUMMARIES, JOB);

test("a faithful section passes, whatever its numbering, titles and spellings", () => {
  expect(
    check(`## Selected Projects

### 1. Ledger API – Bookkeeping Service
*TypeScript, Node 22, PostgreSQL, Express*

1. **Reliable Payments Logic:** Designed a double-entry service with forty endpoints.
2) Wrote 1200 tests, reaching 95 percent coverage; one of them guards the 250 ms timeout.
- Strong attention to detail: 3 workers drain a queue, e.g. for exports to S3.
- Go beyond passwords with OAuth2 and two-way sync. React to failures swiftly.

**Project 2: Tidy** | Python
- Built a CLI that I use to sort 10,000 photos in one pass. Third-party code is rare.`),
  ).toEqual([]);
});

test.each([
  ["Cut latency by 40%", ["40%"]],
  ["Made it 3x faster, then 10× and tenfold", ["3x", "10×", "tenfold"]],
  ["Served 2 million users and $1.5M", ["2 million users", "$1.5M"]],
  ["Led twenty-five engineers for 5+ years", ["twenty-five engineers", "5+ years"]],
  [
    "Doubled throughput and halved costs for thousands of users",
    ["Doubled", "halved", "thousands"],
  ],
  ["Reached ninety percent coverage with 120 tests", ["ninety percent", "120"]],
  ["2024. Shipped on Python 3.12", ["2024", "3.12"]],
  ["Kubernetes runs it, fed by kafka", ["kafka", "Kubernetes"]],
  ["Wrote it in Go and Rust", ["Go", "Rust"]],
  ["Ported it to Java, C++ and .NET", ["Java", "C++", ".NET"]],
  ["- Zanzibar decides access\n- **Buildkite**: runs the tests", ["Zanzibar", "Buildkite"]],
  ["Deployed on EC2 with SurrealDB and Coolify", ["EC2", "SurrealDB", "Coolify"]],
  ["**Stack:** Gleam, Python, `htmx`", ["Gleam", "htmx"]],
  ["- Deployed with Coolify", ["Coolify"]],
  ["- Built on Coolify", ["Coolify"]],
  ["### Ledger (gRPC, Elm)", ["gRPC", "Elm"]],
  ["- Wrote it in Solidity, served through **Fastly**", ["Solidity", "Fastly"]],
  ["**Stack:** Solidity, Python", ["Solidity"]],
  ["- Wrote it in rust with react and flask", ["rust", "react", "flask"]],
  ["### Ledger (Quarkus)\n### Tidy | Python / Linkerd", ["Quarkus", "Linkerd"]],
  ["- **Cockroach** stores it", ["Cockroach"]],
  ["- Checked access with zanzibar", ["zanzibar"]],
  ["- Swift app for photos\n- Temporal runs the queue", ["Swift", "Temporal"]],
  ["- Stored 40TB for $40 in 250 s, for 1,200 users", ["40TB", "$40", "250 s", "1,200 users"]],
])("%j invents %j", (draft, inventions) => {
  expect(check(draft)).toEqual(inventions);
});

test.each([
  ["Go to the docs. Jobs are read, go through a queue.", "- Wrote it in Go", ["Go"]],
  ["See the routes (rest of it).", "- Built a REST API", ["REST"]],
  ["It retries 3 times.", "- 3x faster, or 3 times as fast", ["3x", "3 times"]],
  ["Out on 2024-07-15 at 12:45.", "- Led 15 engineers on 45 jobs in 2024", ["15 engineers", "45"]],
  ["It uses react, redux and go.mod.", "- Wrote it in Go and React", []],
  ["It is 3x faster for 12 active users.", "- 3 times faster for 12 users", []],
])("%j leaves of %j: %j", (summary, draft, inventions) => {
  expect(findInventions(draft, [summary], JOB)).toEqual(inventions);
});

test("everyday prose is no invention", () => {
  const draft = `### Ledger (Billing Gateway)
- Express errors clearly, and react to them
- Swift recovery from faults
- Temporal ordering of events
- **Testing:** Unit, Integration
- **Designed** the SQL queries, and **wrote** them to run 24/7`;
  expect(findInventions(draft, ["It uses PostgreSQL."], JOB)).toEqual([]);
});

test("a summary is never an invention of its own, and a number that it lacks always is", async () => {
  const word = fc.constantFrom(...`${SUMMARIES.join(" ")} ${JOB} 1. C# 3x twice`.split(/ /));
  await fc.assert(
    fc.property(fc.array(word), fc.integer({ min: 300, max: 999 }), (words, number) => {
      const summary = words.join(" ");
      expect(findInventions(summary, [summary], JOB)).toEqual([]);
      expect(findInventions(`${summary} and ${number} more`, [summary], JOB)).toContain(
        `${number}`,
      );
    }),
    { numRuns: 60 },
  );
});
