// The recorder imports this first. Memory that it has reserved can't be given back, so it looks beforehand.
import { memoryBytes } from "../memory.ts";
import { freeMegabytes } from "./headroom.ts";
import { requirePermissions } from "./other-runtimes.ts";

/** For our smaller tables, and so that the program's heap can still grow. */
const SPARE_MB = 48;

requirePermissions();
const [freeMb, neededMb] = [freeMegabytes(), Math.ceil(memoryBytes() / 2 ** 20) + SPARE_MB];
if (freeMb < neededMb) throw new Error(`ulimit -v or -d leaves ${freeMb} MB, and it needs ${neededMb}`);
