import type { Debugger, Runtime } from "node:inspector";
import type { Local } from "../heap/reach.ts";
import type { Checkpointer } from "./checkpointer.ts";

const MOST_FRAMES = 16;
/** The others are shared with closures, so the snapshot names their variables itself. */
const STACK_SCOPES = new Set(["local", "block", "catch", "module"]);

/** Names the objects in a paused thread's variables, by the ids that the latest snapshot gave them. */
export function readLocals(checkpointer: Checkpointer, frames: Debugger.CallFrame[]): Local[] {
  const locals: Local[] = [];
  for (const { scopeChain, location } of frames.slice(0, MOST_FRAMES)) {
    for (const { object } of scopeChain.filter(({ type }) => STACK_SCOPES.has(type))) {
      const params = { objectId: object.objectId, ownProperties: true };
      const variables = checkpointer.post<Runtime.GetPropertiesReturnType>("Runtime.getProperties", params);
      for (const { name, value } of variables?.result ?? []) {
        if (!value?.objectId) continue;
        const { objectId } = value;
        const found = checkpointer.post<{ heapSnapshotObjectId: string }>("HeapProfiler.getHeapObjectId", { objectId });
        if (found) locals.push([Number(found.heapSnapshotObjectId), name, Number(location.scriptId)]);
      }
    }
  }
  return locals;
}
