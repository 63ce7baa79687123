import fs from "node:fs";
import { findOpener } from "@tickflame/viewer";
import { expect, onTestFinished, test } from "vitest";
import { recordFiles } from "../support/record.ts";
import { eventually } from "../support/view.ts";

test.each([
  ["linux", { DISPLAY: ":0" }, "xdg-open"],
  ["linux", { WAYLAND_DISPLAY: "wayland-0" }, "xdg-open"],
  ["linux", { WSL_DISTRO_NAME: "Debian", DISPLAY: ":0" }, "wslview"],
  ["linux", {}, undefined],
  ["linux", { DISPLAY: ":0", CI: "true" }, undefined],
  ["linux", { DISPLAY: ":0", BROWSER: "none" }, undefined],
  ["linux", { CI: "true", BROWSER: "lynx" }, "lynx"],
  ["darwin", {}, "open"],
  ["darwin", { SSH_CONNECTION: "a" }, undefined],
  ["win32", {}, "explorer.exe"],
  ["win32", { SSH_CONNECTION: "a" }, undefined],
] as const)("on %s with %j the page is opened by %s", (platform, env, opener) => {
  expect(findOpener(env, platform)).toBe(opener);
});

test.skipIf(process.platform !== "linux")(
  "view starts the desktop's opener and doesn't wait for it, unless told not to",
  async () => {
    const { project } = await recordFiles({ "main.js": "function main() { return Date.now(); } main();" }, ["--count"]);
    // It stays open, as a browser does, until the test takes its file away.
    project.write({
      "bin/xdg-open": '#!/bin/sh\nprintf "%s\\n" "$@" >> opened.txt\nwhile [ -e bin/xdg-open ]; do sleep 0.1; done\n',
    });
    fs.chmodSync(project.path("bin/xdg-open"), 0o755);
    onTestFinished(() => fs.rmSync(project.path("bin/xdg-open")));
    const desktop = {
      PATH: `${project.path("bin")}:${process.env.PATH}`,
      DISPLAY: ":0",
      CI: "",
      BROWSER: "",
      WSL_DISTRO_NAME: "",
    };
    const view = async (flags: string[], env = {}) =>
      (await project.tickflame(["view", ...flags], { env: { ...desktop, ...env } })).stderr;
    expect(await view(["--no-open"])).toContain("Open the file");
    expect(await view([], { CI: "true" })).toContain("Open the file");
    expect(await view(["--out", "a b.html"])).toContain("Opening it");
    await eventually(async () => project.read("opened.txt")).toBe(`${project.path("a b.html")}\n`);
  },
);
