// Counts allocations by call path, `new` site and class.
import { ALLOCATION_LIMIT, ALLOCATION_ROWS } from "@tickflame/profile/journal";
import { LIMITS, MAX_TALLIES, TALLIES } from "../memory.ts";
import { clock, openStack } from "./clock.ts";
import { largeTable, tallies, words } from "./state.ts";
import { resolveWholeStack } from "./tree.ts";

export interface ClassPlatform {
  /** Looking inside a proxy would run the program's traps. */
  isProxy(value: unknown): boolean;
  /** Called before a class's first recorded allocation. `source` is the text of its constructor. */
  declareClass(id: number, name: string, source: string): void;
}

interface TracedClass {
  name: string;
  source: string;
  /** -1 until it is declared. */
  id: number;
  /** What `traceAllocations` last said of this very class. */
  switched: boolean | undefined;
  on: boolean;
  /** The value of `tracing.generation` for which `on` was worked out. */
  generation: number;
  /** How many more objects are checked for being old ones that a constructor returned. */
  toCheck: number;
}

/** Checking every object would double the cost, so it goes on only for a class that has returned an old one. */
const CHECKED_OBJECTS = 2000;
const SLOTS = 2 * MAX_TALLIES;

const { width, at } = ALLOCATION_ROWS;
const { imul } = Math;
const { getPrototypeOf, getOwnPropertyDescriptor, prototype: objectPrototype } = Object;
const sourceOf: (fn: unknown) => string = Function.prototype.call.bind(Function.prototype.toString);
const classes = new WeakMap<object, TracedClass>();
const findClass = classes.get.bind(classes);
const keepClass = classes.set.bind(classes);
const seen = new WeakSet<object>();
const wasSeen = seen.has.bind(seen);
const markSeen = seen.add.bind(seen);
const slots = largeTable(SLOTS);
/** Stand-ins for the prototypes of objects that have none that we can see. */
const PROXIES = { constructor: Proxy };
const BARE_OBJECTS = { constructor: Object };

export const tracing = {
  /** Whether any file of this thread was built to trace allocations. */
  built: false,
  lookups: undefined as unknown as ClassPlatform,
  names: Object.create(null) as Record<string, boolean>,
  generation: 0,
  classCount: 0,
};

export function traceByName(names: string[]): void {
  tracing.built = true;
  tracing.generation++;
  for (let index = 0; index < names.length; index++) tracing.names[names[index]] = true;
}

/** An own data property, read without running a getter or a trap. */
function ownValue(object: unknown, key: string): unknown {
  const readable = typeof object === "function" || (typeof object === "object" && object !== null);
  return readable && !tracing.lookups.isProxy(object) ? getOwnPropertyDescriptor(object, key)?.value : undefined;
}

function parentOf(prototype: object): object | null {
  return tracing.lookups.isProxy(prototype) ? null : getPrototypeOf(prototype);
}

function describeClass(prototype: object): TracedClass {
  let constructor: unknown;
  // `Child.prototype = Object.create(Parent.prototype)` leaves no constructor, and its objects print as the parent's.
  for (let link: object | null = prototype; link && typeof constructor !== "function"; link = parentOf(link)) {
    constructor = ownValue(link, "constructor");
  }
  const name = ownValue(constructor, "name");
  const made: TracedClass = {
    name: typeof name === "string" && name !== "" ? name : "(anonymous)",
    source: typeof constructor === "function" ? sourceOf(constructor) : "",
    id: -1,
    switched: undefined,
    on: false,
    generation: -1,
    toCheck: CHECKED_OBJECTS,
  };
  keepClass(prototype, made);
  return made;
}

/** The nearest class in the chain that was switched or named decides, so tracing a class covers its subclasses. */
function isTraced(prototype: object): boolean {
  for (let link: object | null = prototype; link; link = parentOf(link)) {
    if (link === objectPrototype && link !== prototype) break;
    const { switched, name } = findClass(link) ?? describeClass(link);
    if (switched !== undefined) return switched;
    if (tracing.names[name]) return true;
  }
  return tracing.names["*"] === true;
}

export function switchClass(constructor: unknown, on: boolean): boolean {
  const prototype = constructor === PROXIES.constructor ? PROXIES : ownValue(constructor, "prototype");
  if (typeof constructor !== "function" || !prototype) return false;
  (findClass(prototype) ?? describeClass(prototype)).switched = on;
  tracing.generation++;
  return true;
}

/** Adds one to a row, unless that needs a new row and there are already `limit`. */
function tally(node: number, site: number, classId: number, limit: number): boolean {
  const hash = imul(imul(imul(node, 0x9e3779b1) ^ site, 0x85ebca6b) ^ classId, 0xc2b2ae35) >>> 13;
  for (let slot = hash; ; slot = (slot + 1) & (SLOTS - 1)) {
    if (slots[slot] === 0) {
      const made = words[TALLIES];
      if (made >= limit) return false;
      tallies[made * width + at.pathNode] = node;
      tallies[made * width + at.siteId] = site;
      tallies[made * width + at.classId] = classId;
      slots[slot] = words[TALLIES] = made + 1;
    }
    const row = (slots[slot] - 1) * width;
    if (
      tallies[row + at.pathNode] === node &&
      tallies[row + at.siteId] === site &&
      tallies[row + at.classId] === classId
    ) {
      tallies[row + at.objects]++;
      return true;
    }
  }
}

export function recordAllocation(object: object, site: number): void {
  if (clock.paused) return;
  const prototype: object = tracing.lookups.isProxy(object) ? PROXIES : (getPrototypeOf(object) ?? BARE_OBJECTS);
  const traced = findClass(prototype) ?? describeClass(prototype);
  if (traced.generation !== tracing.generation) {
    traced.on = isTraced(prototype);
    traced.generation = tracing.generation;
  }
  if (!traced.on) return;
  if (traced.toCheck !== 0) {
    if (wasSeen(object)) {
      traced.toCheck = -1;
      return;
    }
    markSeen(object);
    if (traced.toCheck > 0) traced.toCheck--;
  }
  if (traced.id < 0) {
    tracing.lookups.declareClass(tracing.classCount, traced.name, traced.source);
    traced.id = tracing.classCount++;
  }
  openStack();
  // The last rows are kept for counting without a stack.
  if (tally(resolveWholeStack(), site, traced.id, MAX_TALLIES * 0.875)) return;
  if (!tally(-1, site, traced.id, MAX_TALLIES)) words[LIMITS] |= ALLOCATION_LIMIT;
}
