// Finds and starts a stock Firefox, which Playwright drives over WebDriver BiDi.
import fs from "node:fs";
import path from "node:path";
import { type Browser, firefox } from "playwright-core";

const NAMES = ["firefox", "firefox-esr"];
const INSTALLED = [
  "/Applications/Firefox.app/Contents/MacOS/firefox",
  "C:\\Program Files\\Mozilla Firefox\\firefox.exe",
];

export const NO_FIREFOX = "no Firefox was found. Install it, or set FIREFOX to its path";

/** No telemetry, updates or other requests of the browser's own. */
const QUIET = {
  "app.normandy.enabled": false,
  "app.update.disabledForTesting": true,
  "browser.region.update.enabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "toolkit.telemetry.enabled": false,
};

export function findFirefox(): string | undefined {
  const onPath = (process.env.PATH ?? "")
    .split(path.delimiter)
    .flatMap((dir) => NAMES.map((name) => path.resolve(dir, name)));
  return (process.env.FIREFOX ? [process.env.FIREFOX] : [...onPath, ...INSTALLED]).find((place) =>
    fs.existsSync(place),
  );
}

/** Playwright sets the colour scheme of every context, with a command that released Firefoxes don't have yet. */
function tolerateNoColourScheme(browser: Browser): void {
  const session = (browser as any)._connection.toImpl(browser)._browserSession;
  const send = session.send.bind(session);
  session.send = (method: string, params: unknown) =>
    send(method, params).catch((error: Error) => {
      if (method !== "emulation.setMediaFeaturesOverride" || !error.message.includes("unknown command")) throw error;
    });
}

export async function launchFirefox(): Promise<Browser> {
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath: findFirefox(),
    firefoxUserPrefs: QUIET,
  });
  tolerateNoColourScheme(browser);
  return browser;
}
