// The HTML page in a real browser: Chromium or Chrome from the PATH, or the one that `BURSAR_BROWSER` names.

import assert from "node:assert/strict";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { ROOT, Sandbox } from "../hosts/sandbox.js";

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
const executablePath =
  process.env.BURSAR_BROWSER ?? ["chromium", "chromium-browser", "google-chrome"].flatMap(onPath).find(fs.existsSync);
const skip = !executablePath && "no Chromium was found";
// Chromium's sandbox does not start as root, as in a container.
const args = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
const browser = executablePath && (await puppeteer.launch({ executablePath, args, pipe: true }));

after(async () => {
  await browser?.close();
  fs.rmSync(ROOT, { recursive: true, force: true });
});

/** Opens the page of a command. It must raise no error and ask for nothing but itself. */
async function open(context, sandbox, ...command) {
  sandbox.bursar(...command, "--html", "page.html");
  const [page, url] = [await browser.newPage(), pathToFileURL(join(sandbox.project, "page.html")).href];
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url() !== url && problems.push(request.url()));
  context.after(() => assert.deepEqual(problems, []));
  await page.setViewport({ width: 1100, height: 1160 });
  await page.goto(url);
  return page;
}

const textOf = (page, selector) => page.$eval(selector, (node) => (node.hidden ? "" : node.textContent));

test("each decision is marked, with its reason on hover", { skip }, async (context) => {
  const page = await open(context, new Sandbox(), "replay");
  assert.match(await textOf(page, "h1"), /scripted sample/);
  assert.equal(await textOf(page, "#tip"), "");
  for (const start of ["Child on", "Thinking", "Read back", "Set aside"]) {
    await page.hover(`.mark[aria-label^="${start}"]`);
    assert.match(await textOf(page, "#tip"), new RegExp(`^${start}.*: \\w+`));
  }
  if (process.env.BURSAR_SCREENSHOT) await page.screenshot({ path: process.env.BURSAR_SCREENSHOT });

  await page.click("tbody tr:nth-child(2)");
  assert.equal(await textOf(page, "#session h2"), `Session ${await textOf(page, "tbody tr:nth-child(2) td")}`);
  await page.setViewport({ width: 380, height: 800 });
  await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
});

test("a session's text stays text", { skip }, async (context) => {
  const [sandbox, text] = [new Sandbox(), '</script><!--<script><img src="x" onerror="document.title=1">'];
  const events = [
    { type: "user", text },
    { type: "assistant", text },
  ];
  sandbox.write("session.jsonl", { id: text, harness: text, project: text, model: text, events });
  const page = await open(context, sandbox, "replay", "session.jsonl");
  const cells = await page.$$eval("td", (nodes) => nodes.slice(0, 4).map((node) => node.textContent));
  assert.deepEqual(cells, [text, text, text, text]);
  assert.deepEqual([await page.title(), await page.$("img")], ["bursar replay", null]);
  assert.doesNotMatch(await textOf(page, "main"), /\$/);
});

test("a report of nothing is still a page", { skip }, async (context) => {
  assert.equal(await textOf(await open(context, new Sandbox(), "report"), "h1"), "bursar report");
});
