import { spawn } from "node:child_process";

/** The program that opens a page here, or undefined where nobody would see it: in CI, or over a bare SSH session. */
export function findOpener(
  { BROWSER, CI, DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME, SSH_CONNECTION } = process.env,
  platform: NodeJS.Platform = process.platform,
): string | undefined {
  if (BROWSER) return BROWSER === "none" ? undefined : BROWSER;
  if (CI) return undefined;
  if (platform === "darwin") return SSH_CONNECTION ? undefined : "open";
  // Unlike `start`, this needs no shell, which would read `&` in a file's name as a command.
  if (platform === "win32") return SSH_CONNECTION ? undefined : "explorer.exe";
  if (WSL_DISTRO_NAME) return "wslview";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined;
}

/** Resolves to whether an opener was started. It doesn't wait for the browser, which may stay open for days. */
export async function openInBrowser(absoluteFile: string): Promise<boolean> {
  const opener = findOpener();
  if (opener === undefined) return false;
  const child = spawn(opener, [absoluteFile], { detached: true, stdio: "ignore" });
  child.unref();
  return new Promise((resolve) => child.on("spawn", () => resolve(true)).on("error", () => resolve(false)));
}
