import { expect, test } from "vitest";
import { FAR_OFF } from "../schedules/support.ts";
import {
  button,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  shows,
} from "../support/browser.ts";
import { startRove } from "../support/rove.ts";

const rove = await startRove();

test("a person makes a schedule, reads its times in words, runs, pauses, edits and deletes it", async () => {
  const page = await openPage(rove, "/schedules", {
    timezoneId: "Europe/Berlin",
    expected: [/status of 40[04]/],
  });
  const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
  await shows(main, "No schedules yet");
  await button(main, "New schedule").click();
  await shows(dialog, "At 08:00, Monday through Friday (Europe/Berlin)");
  await fill(dialog, { Name: "Certificates", Prompt: "Check <b>them</b>", Times: "0 25 * * *" });
  await button(dialog, "Create schedule").click();
  await dialog.locator("[name=cron][aria-invalid=true]").waitFor();
  await shows(dialog, 'has "25" as its hour');
  await expectAccessible(page);

  await field(dialog, "Times").fill(FAR_OFF);
  await button(dialog, "Create schedule").click();
  await shows(page.getByRole("region", { name: "Next runs" }), /(\w{3} 1 \w+ \d{4}, 08:00\s*){5}/);
  rove.model.script("All of them are valid.");
  await button(main, "Run now").click();
  await shows(
    page.getByRole("region", { name: "History" }),
    /Run by hand\s+Answered\s+All of them are valid/,
  );
  await button(main, "Pause").click();
  await shows(main, /Admin paused it.*Check <b>them<\/b>/s);
  await expectAccessible(page);

  await button(main, "Edit").click();
  await fill(dialog, { Name: "TLS", "Time zone": "UTC" });
  await button(dialog, "Save").click();
  await shows(main, /TLS\s+At 08:00.*\(UTC\)/);
  await button(main, "Delete schedule").click();
  await button(page.getByRole("alertdialog"), "Delete schedule").click();
  await shows(main, "No schedules yet");
});

test("on a phone, a trigger's secret is shown once, works, and can be replaced", async () => {
  const page = await openPage(rove, "/schedules", PHONE);
  const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
  const copy = (name: string) => page.getByRole("figure", { name }).locator("code").innerText();
  await button(main, "New trigger").click();
  await fill(dialog, { Name: "Pager", Prompt: "Find the cause" });
  await button(dialog, "Create trigger").click();
  const first = await copy("Secret");
  await button(dialog, "Done").click();
  const { pathname } = new URL(await copy("Address"));
  await button(main, "Replace secret").click();
  await button(page.getByRole("alertdialog"), "Replace secret").click();
  const second = await copy("Secret");
  await button(dialog, "Done").click();

  const send = async (secret: string) =>
    (
      await fetch(rove.url + pathname, {
        method: "POST",
        headers: { authorization: `Bearer ${secret}` },
        body: "disk full",
      })
    ).status;
  expect([await send(first), await send(second), await send(second)]).toEqual([401, 202, 200]);
  await shows(main, /Alert, sent 2 times\s+Answered/);
  expect(await main.innerText()).not.toContain("rove_trigger");
  await expectAccessible(page);
});
