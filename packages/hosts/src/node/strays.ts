// Node processes that the command started and that didn't join the run.
import fs from "node:fs";
import path from "node:path";
import type { Loss } from "@tickflame/run";
import { CARRIER } from "../turbo/environment.ts";
import { isConfined, isNode, namesNode } from "./command-words.ts";

/** Node takes longer than this to start and end. */
const LOOK_EVERY_MS = 20;
/** After the wrapper has been stopped, or the ids have wrapped round. */
const MOST_NEW_IDS = 2000;
/** PF_FORKNOEXEC: it is a thread, or still a copy of its parent. */
const NOT_YET_ITSELF = 0x40;
const MOST_SHOWN = 120;
const MOST_NAMED = 5;

export const CAN_WATCH = process.platform === "linux";

export function strayLoss(words: string[]): Loss {
  const line = [path.basename(words[0]), ...words.slice(1)].join(" ").replace(/\s+/g, " ");
  const shown = line.length > MOST_SHOWN ? `${line.slice(0, MOST_SHOWN)}…` : line;
  return {
    problem: `A Node process did not join the run, so its calls are missing: ${shown}.`,
    advice: isConfined(words)
      ? "Node's permission model must let it read tickflame, and write to the output folder."
      : "Have whatever starts it pass on NODE_OPTIONS and the variables that start with TICKFLAME_.",
  };
}

/** Where processes can't be watched, this is all that is known: the command says that it starts Node without them. */
export function clearsEnvironment(text: string): boolean {
  const rest = /(?:^|[\s/;&|(])(?:env +(?:-i?|--ignore-environment)|sudo(?! +-E)) (.*)/.exec(text)?.[1];
  return rest !== undefined && namesNode(rest) && !rest.includes("NODE_OPTIONS");
}

/** Empty once the process has gone, and for another user's. */
function read(file: string): string {
  try {
    return fs.readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

function readStatus(pid: number): { parent: number; flags: number; isThread: boolean } | undefined {
  const text = read(`/proc/${pid}/stat`);
  // From the third field on, since the second is a name that can hold anything.
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return text ? { parent: Number(fields[1]), flags: Number(fields[6]), isThread: fields[35] === "-1" } : undefined;
}

function runsNode(pid: number): boolean {
  try {
    return isNode(fs.readlinkSync(`/proc/${pid}/exe`));
  } catch {
    return false;
  }
}

const lastPid = (): number => Number(read("/proc/loadavg").split(" ")[4]);

/**
 * Watches the descendants of a process, on Linux. Returns a function that stops, and gives the command lines of the Node
 * processes among them that may not have joined. While no process starts, a look is one read.
 */
export function watchForStrays(rootPid: number, runVariable: string): () => Map<number, string[]> {
  const strays = new Map<number, string[]>();
  const family = new Set([rootPid]);
  /** Any of these may yet become Node. */
  const undecided = new Set([rootPid]);
  let seenPid = rootPid;

  function decide(pid: number): void {
    const status = readStatus(pid);
    if (!status) {
      family.delete(pid);
      return void undecided.delete(pid);
    }
    if (status.flags & NOT_YET_ITSELF || !runsNode(pid)) return;
    // Both files are empty while `exec` is under way, and once the process has ended. So the words are read either side.
    const words = read(`/proc/${pid}/cmdline`).split("\0").filter(Boolean);
    const environment = read(`/proc/${pid}/environ`);
    if (words.length === 0 || read(`/proc/${pid}/cmdline`) === "") return;
    undecided.delete(pid);
    const hasLoader = /(?:^|\0)NODE_OPTIONS=[^\0]*register\.cjs/.test(environment);
    const runsNoProgram = /^(?:-[vh]|--version|--help|--v8-options)$/.test(words[1]);
    const isOurs = words.some((word) => path.dirname(word) === __dirname);
    const hasRun = environment.includes(`${runVariable}=`) || environment.includes(CARRIER);
    const joins = hasLoader && hasRun && !isConfined(words);
    const isPm2 = /^PM2 v|[\\/]pm2[\\/]lib[\\/]Daemon\.js/.test(words.join(" "));
    if (!joins && !runsNoProgram && !isOurs && !isPm2) strays.set(pid, words);
  }

  function look(): void {
    const newest = lastPid();
    const first = Math.max(newest < seenPid ? 1 : seenPid + 1, newest - MOST_NEW_IDS);
    for (let pid = first; pid <= newest; pid++) {
      const status = readStatus(pid);
      // The id may have been one of the family's before.
      if (pid !== rootPid && status && !family.has(status.parent)) family.delete(pid);
      if (!status || status.isThread || !family.has(status.parent)) continue;
      family.add(pid);
      undecided.add(pid);
    }
    seenPid = newest;
    undecided.forEach(decide);
  }

  const timer = CAN_WATCH ? setInterval(look, LOOK_EVERY_MS).unref() : undefined;
  return () => {
    clearInterval(timer);
    return strays;
  };
}

/** One for each command line. Some recorded after all: a build needs no loader, and permissions may suffice. */
export function lossesOf(strays: Map<number, string[]>, runPath: string): Loss[] {
  if (strays.size === 0) return [];
  const recorded = new Set(fs.readdirSync(runPath).map((name) => parseInt(name)));
  const missing = [...strays].filter(([pid]) => !recorded.has(pid)).map(([, words]) => strayLoss(words));
  const losses = [...new Map(missing.map((loss) => [loss.problem, loss])).values()];
  if (losses.length <= MOST_NAMED + 1) return losses;
  const problem = `${losses.length - MOST_NAMED} other Node commands did not join the run.`;
  return [...losses.slice(0, MOST_NAMED), { problem, advice: "" }];
}
