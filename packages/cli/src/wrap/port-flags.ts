// The flags that put a load on a server, for `run`, `narrow` and `leaks`.
import type { OnPort } from "@tickflame/hosts";
import { TickflameError } from "@tickflame/profile";
import { type Command, InvalidArgumentError } from "commander";

export interface PortFlags {
  onPort?: string;
  port?: number;
  portTimeout?: number;
}

export const SAMPLE_LOAD = "npx autocannon localhost:$PORT";
const DEFAULT_TIMEOUT_SECONDS = 60;
const LAST_PORT = 65_535;

function toPort(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= LAST_PORT) return Number(text);
  throw new InvalidArgumentError(`It takes a port, from 1 to ${LAST_PORT}.`);
}

function toSeconds(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("It takes a number of seconds above 0.");
}

/** @param then What follows the load. */
export function addPortFlags(command: Command, then: string = "then stop the program"): Command {
  const timeout = `how long --on-port waits for the program to listen (default: ${DEFAULT_TIMEOUT_SECONDS})`;
  return command
    .option("--on-port <command>", `when the program listens, run this shell command with $PORT set, ${then}`)
    .option("--port <number>", "the port that --on-port waits for, if the program opens several", toPort)
    .option("--port-timeout <seconds>", timeout, toSeconds);
}

export function onPortOf({ onPort: command, port, portTimeout }: PortFlags): OnPort | undefined {
  if (command === undefined) {
    if (port === undefined && portTimeout === undefined) return undefined;
    const flag = port === undefined ? "--port-timeout" : "--port";
    throw new TickflameError(`${flag} needs --on-port. If it is the program's own flag, put it after the command.`);
  }
  if (command.trim() === "" || command.startsWith("--")) {
    throw new TickflameError(
      `--on-port takes a command, not ${JSON.stringify(command)}. For example: --on-port '${SAMPLE_LOAD}'`,
    );
  }
  return { command, port, timeoutMs: (portTimeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000 };
}

/** The flags again, for a hint. */
export function portWords(onPort: OnPort | undefined): string[] {
  if (!onPort) return [];
  const seconds = onPort.timeoutMs / 1000;
  return [
    "--on-port",
    onPort.command,
    ...(onPort.port === undefined ? [] : ["--port", String(onPort.port)]),
    ...(seconds === DEFAULT_TIMEOUT_SECONDS ? [] : ["--port-timeout", String(seconds)]),
  ];
}
