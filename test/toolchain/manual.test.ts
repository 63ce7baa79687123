// Follows the README, the tutorial and the guides with the packed product, so that what they show stays true.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { type Project, repo } from "../support/project.ts";
import { packedProject } from "./example.ts";

const read = (page: string) => fs.readFileSync(path.join(repo, page), "utf8");
const env = { NO_COLOR: "1", COLUMNS: "", BROWSER: "none" };
const BLOCK = /(?:^`([^`\n]+)`:\n\n)?^```(\w+)\n([^]*?)^```$/gm;
const VARYING = /(?:#\d+,|[\d.]+ (?:[mµn]?s)\b|<?[\d.]+%|(?<=^| )[-~?*0]+(?= |$))/g;

const newProject = () => packedProject({ "package.json": '{ "name": "shop" }' }, []);
const shell = (project: Project, script: string) => project.run("bash", ["-ec", `exec 2>&1\n${script}`], { env });
/** Times vary, and so do the marks on them and the lines of Node's own files. Counts, names and places don't. */
const wordsOf = (line: string): string[] =>
  line
    .replace(VARYING, "")
    .replace(/(node:\S+):\d+/, "$1")
    .match(/[^\s,.:]+/g) ?? [];

function holds(printed: string[], shown: string[]) {
  let at = 0;
  for (const word of printed) if (word === shown[at]) at++;
  return at >= shown.length;
}

/** Runs each `$` line. What follows it must be printed, and it must succeed unless `echo $?` says otherwise. */
async function replay(project: Project, block: string) {
  const steps = block
    .split(/^\$ /m)
    .slice(1)
    .map((step) => step.split("\n"));
  for (const [index, [command, ...shown]] of steps.entries()) {
    if (command === "echo $?") continue;
    const { status, stdout } = await shell(project, command);
    const [next, shownStatus] = steps[index + 1] ?? [];
    expect(status, `${command}\n${stdout}`).toBe(next === "echo $?" ? Number(shownStatus) : 0);
    const printed = stdout.split("\n").map(wordsOf);
    const missing = shown.filter((line) => line !== "…" && !printed.some((words) => holds(words, wordsOf(line))));
    expect(missing, `${command}\n${stdout}`).toEqual([]);
  }
  return steps.length;
}

/** Writes each file that a page shows, and replays each transcript. Returns how many commands that was. */
async function follow(project: Project, text: string) {
  let commands = 0;
  for (const [, file, language, body] of text.matchAll(BLOCK)) {
    if (file) project.write({ [file]: body });
    if (language === "console") commands += await replay(project, body);
  }
  return commands;
}

const scriptsOf = (text: string) =>
  [...text.matchAll(BLOCK)].filter((block) => block[2] === "sh").map((block) => block[3]);

test.concurrent("the tutorial", async () => {
  const [project, page] = [await newProject(), read("docs/tutorial.md")];
  expect(await follow(project, page)).toBeGreaterThan(3);
  const commit = "git -c user.name=test -c user.email=test@example.com commit -qm test";
  const branches = `git init -qb main; git add *.mjs; ${commit}; git checkout -qb change`;
  const { status, stdout } = await shell(project, `${branches}\n${scriptsOf(page).at(-1)}`);
  // How often the gate on time fails an unchanged program is for the benchmark to say.
  expect(stdout).toMatch(/(?:Passed: the gate on|Failed:) time .* 3 and 3 runs[^]*Passed: calls/);
  expect(status).toBe(Number(stdout.includes("Failed: time")));
});

test.concurrent("the guides", async () => {
  expect(await follow(await newProject(), read("docs/guides.md"))).toBeGreaterThan(6);
});

test.concurrent("the README", async () => {
  const [project, page] = [await newProject(), read("README.md")];
  await follow(project, read("docs/tutorial.md").split("## Find the cause")[0]);
  expect(await follow(project, page)).toBe(1);
  project.write({
    "package.json": '{ "scripts": { "start": "node src/main.js" } }',
    "src/main.js": `class Order {}
      async function work() { await structuredClone(new Order()); for (const end = Date.now() + 60; Date.now() < end; ); }
      for (let round = 0; round < 11; round++) { new Order(); debugger; }
      work();`,
  });
  const typed = scriptsOf(page).flatMap((script) => script.match(/^npx tickflame .*/gm) ?? []);
  const named = [...page.split("## Overhead")[0].matchAll(/`(tickflame \w+[^`]*)`/g)].map(
    ([, words]) => `npx ${words}`,
  );
  expect([typed.length, named.length > 10]).toEqual([3, true]);
  // The table's first commands read a survey.
  for (const command of [...typed, typed[0], ...named]) {
    const filled = command.replace("COMMAND", "node src/main.js").replace("BEFORE AFTER", ".tickflame .tickflame");
    const { status, stdout } = await shell(project, filled.replace("npx tickflame", "node_modules/.bin/tickflame"));
    expect(status, `${filled}\n${stdout}`).toBe(0);
  }
});

test("every link between the pages leads to a heading", () => {
  const pages = [
    "README.md",
    "examples/README.md",
    ...fs.readdirSync(path.join(repo, "docs")).map((name) => `docs/${name}`),
  ];
  const prose = (page: string) => read(page).replace(/^```[^]*?^```$/gm, "");
  const anchorOf = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-");
  const anchors = (page: string) => [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));
  const broken = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) =>
      [...prose(page).matchAll(/\]\(([^):#]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
        const target = file ? path.join(path.dirname(page), file) : page;
        const isSound =
          fs.existsSync(path.join(repo, target)) &&
          (!anchor || anchors(target).filter((one) => one === anchor).length === 1);
        return isSound ? [] : [`${page}: ${link}`];
      }),
    );
  expect(broken).toEqual([]);
});
