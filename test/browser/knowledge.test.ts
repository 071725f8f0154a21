import { expect, test } from "vitest";
import { pdfOf, RUNBOOK } from "../knowledge/documents.ts";
import { button, expectAccessible, field, openPage, PHONE, shows } from "../support/browser.ts";
import { startEmbeddings } from "../support/embeddings.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const embeddings = await startEmbeddings();
await rove.api.call("saveModel", { body: embeddings.profiles.openai });

const LONG = `# Handbook\n\n${"Be kind to the people on call.\n\n".repeat(150)}## Time off\n\nAnnual leave. ![x](http://127.0.0.1:1/x.png) <img src=x>`;

test("an admin adds documents, chooses a model, follows a result to its passage, and removes it", async () => {
  const page = await openPage(rove, "/settings/knowledge", { expected: [/status of 404/] });
  const main = page.getByRole("main");
  const pick = (files: Record<string, string>) =>
    page.locator("input[type=file][multiple]").setInputFiles(
      Object.entries(files).map(([name, text]) => ({
        name,
        mimeType: "",
        buffer: Buffer.from(text),
      })),
    );
  await shows(main, "No documents yet");
  await pick({
    "payments.md": RUNBOOK,
    "handbook.md": "Old",
    "scan.pdf": pdfOf([""]),
    "a.png": "",
  });
  await shows(main, /3 added.*Skipped.*a\.png.*Payments runbook.*may be a scan/s);
  await pick({ "handbook.md": LONG });
  await button(page, "Replace 1 document").click();
  await shows(main, /1 replaced.*Handbook/s);

  await button(page, "Choose a model").click();
  await field(page, "Use the connection of").selectOption("vectors");
  await field(page, "Embedding model").fill("wide");
  await button(page, "Test and save").click();
  await shows(main, "Through the connection of");
  await eventually(async () => expect(await main.innerText()).not.toContain("Embedded"));
  await field(page, "A question or key words").fill("vacation");
  await button(main, "Search").click();
  const result = page.getByRole("link", { name: "Handbook › Time off" });
  await result.waitFor();
  await expectAccessible(page);

  await page.setViewportSize(PHONE.viewport);
  await result.click();
  const mark = page.locator("mark");
  await shows(mark, "Annual leave. ![x]");
  const { y } = await mark.boundingBox();
  expect([y > 0, y < PHONE.viewport.height, await main.locator("img").count()]).toEqual([
    true,
    true,
    0,
  ]);
  await expectAccessible(page);

  await page.goBack();
  await field(page, "Filter by path or title").fill("hand");
  await button(page, "Remove handbook.md").click();
  await button(page, "Remove").click();
  await shows(main, "No document matches");
  await page.goForward();
  await shows(main, "It has been removed");
});
