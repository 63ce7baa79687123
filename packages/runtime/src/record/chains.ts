// Who called each async call. A chain is a path of calls like one of the tree's, but it goes on across awaits: a call
// keeps its chain, and takes it back to the stack when it resumes. A page has none.
import { CHAIN_ROWS, DEPTHS } from "@tickflame/profile/journal";
import * as at from "../memory.ts";
import { largeTable, memory, stack, words } from "./state.ts";

/** Stands for callers that weren't kept. Chain 0 is the empty one. */
const LOST = 1;
/** The rest are for single functions under `LOST`. */
const FULL_CHAINS = at.MAX_CHAINS * 0.75;
/** Of the synchronous calls between an async call and the one before it. Each costs every such call a look-up. */
const MOST_FRAMES_BETWEEN = 64;

const SLOTS = 2 * at.MAX_CHAINS;
const slots = /* @__PURE__ */ largeTable(SLOTS);
/** By chain: its parent and its function, which integers are quicker to compare, and the chain that its callees join. */
const links = /* @__PURE__ */ largeTable(4 * at.MAX_CHAINS);
const PARENT = 0;
const FUNCTION = 1;
const HOME = 2;
/** By depth: the chain of an async call that is there, or 0. */
const chainsByDepth = /* @__PURE__ */ largeTable(DEPTHS);
const imul = /* @__PURE__ */ (() => Math.imul)();

/** A step that a chain has taken before leads back to where it led then, so pollers and recursion add no more. */
function findHome(parent: number, id: number): number {
  const caller = links[4 * parent + FUNCTION];
  for (let chain = parent; chain > LOST; chain = links[4 * chain + PARENT]) {
    const before = links[4 * chain + PARENT];
    if (before > LOST && links[4 * chain + FUNCTION] === id && links[4 * before + FUNCTION] === caller) return chain;
  }
  return 0;
}

function addChain(parent: number, id: number, slot: number): number {
  const chain = words[at.CHAINS];
  if (chain >= FULL_CHAINS && parent !== LOST) return extend(LOST, id);
  if (chain === at.MAX_CHAINS) return LOST;
  links[4 * chain + HOME] = findHome(parent, id) || chain;
  links[4 * chain + PARENT] = memory.chains[chain * CHAIN_ROWS.width + CHAIN_ROWS.at.parentChain] = parent;
  links[4 * chain + FUNCTION] = memory.chains[chain * CHAIN_ROWS.width + CHAIN_ROWS.at.functionId] = id;
  words[at.CHAINS] = chain + 1;
  return (slots[slot] = chain);
}

function extend(parent: number, id: number): number {
  for (let slot = (parent * 2 + (imul(id, 0x9e3779b1) >>> 18)) & (SLOTS - 1), step = 1; ; step++) {
    const chain = slots[slot];
    if (chain === 0) return addChain(parent, id, slot);
    if (links[4 * chain + PARENT] === parent && links[4 * chain + FUNCTION] === id) return chain;
    slot = (slot + step) & (SLOTS - 1);
  }
}

export function initializeChains(): void {
  memory.chains[CHAIN_ROWS.at.functionId] = memory.chains[LOST * CHAIN_ROWS.width + CHAIN_ROWS.at.functionId] = -1;
  links[4 * LOST + HOME] = LOST;
  links[4 * LOST + FUNCTION] = -1;
  words[at.CHAINS] = LOST + 1;
}

/** A frame whose exit was missed leaves its chain behind, so the function has to match too. */
function hasChain(depth: number): boolean {
  return chainsByDepth[depth] !== 0 && links[4 * chainsByDepth[depth] + FUNCTION] === stack[depth];
}

/** Counts the call that has just gone on the stack at `depth`, and returns its chain. */
export function beginChain(depth: number): number {
  let base = depth - 1;
  while (base > 0 && !hasChain(base) && depth - base <= MOST_FRAMES_BETWEEN) base--;
  let chain = base === 0 ? 0 : hasChain(base) ? chainsByDepth[base] : LOST;
  while (++base < depth) chain = links[4 * extend(chain, stack[base]) + HOME];
  chain = extend(chain, stack[depth]);
  memory.chains[chain * CHAIN_ROWS.width + CHAIN_ROWS.at.calls]++;
  return (chainsByDepth[depth] = links[4 * chain + HOME]);
}

/** For a call that resumes on an empty stack. One that resumes under another function belongs to that. */
export function resumeChain(chain: number): void {
  chainsByDepth[1] = words[at.RESUMED_CHAIN] = chain;
}

export function leaveChain(depth: number): void {
  chainsByDepth[depth] = 0;
  if (depth === 1) words[at.RESUMED_CHAIN] = 0;
}
