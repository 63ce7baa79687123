// Express leaves the route on the request, but not the patterns under which its router was mounted.
import { ID_SEGMENT, withoutIds } from "./paths.ts";

interface Match {
  path: string;
  params: Record<string, unknown>;
}

/** Express 5 has `slash` and `matchers`, and 4 has `regexp` and `keys`. */
interface Layer {
  route?: object;
  handle?: { stack?: Layer[] };
  slash?: boolean;
  matchers?: ((path: string) => Match | false)[];
  regexp?: RegExp;
  keys?: { name: string | number }[];
}

interface App {
  parent?: App;
  mountpath?: unknown;
  _router?: { stack: Layer[] };
  router?: { stack: Layer[] };
}

export interface ExpressMessage {
  route?: { path?: unknown; stack?: unknown };
  baseUrl?: string;
  app?: App;
}

/** By route, where its mount has no parameter. A router may have several mounts, which differ in text or in depth. */
const known = new WeakMap<object, { mount: string; depth: number; pattern: string }>();
/** In a pattern that matches paths of several depths. */
const ANY_DEPTH = /[*?{(,]/;

const segmentsOf = (path: string): string[] => path.split("/").filter((segment) => segment !== "");
const pathFrom = (segments: string[]): string => segments.map((segment) => `/${segment}`).join("");

/** A strict router goes by the last slash. */
const restOf = (path: string, segments: string[]): string =>
  pathFrom(segments) + (segments.length === 0 || path.endsWith("/") ? "/" : "");

/** Not by the layer's own `match`, which changes it. */
function match({ slash, matchers, regexp, keys = [] }: Layer, path: string): Match | undefined {
  if (slash) return { path: "", params: {} };
  if (matchers) return matchers.map((matcher) => matcher(path)).find((found) => found !== false);
  const found = regexp && new RegExp(regexp).exec(path);
  if (!found) return undefined;
  const values = keys.map(({ name }, index) => [name, decodeURIComponent(found[index + 1] ?? "")]);
  return { path: found[0], params: Object.fromEntries(values) };
}

function patternOfMatch(layer: Layer, { path, params }: Match): string[] {
  const segments = segmentsOf(path);
  const pattern = [...segments];
  for (const [name, value] of Object.entries(params)) {
    const holders = [...segments.keys()].filter((at) => value && decodeURIComponent(segments[at]).includes(`${value}`));
    // A value may be spelled like another segment. Its own is the one whose change changes it.
    const changes = (at: number): boolean =>
      (match(layer, pathFrom(segments.with(at, `${segments[at]}0`)))?.params[name] ?? value) !== value;
    const at = (holders.length > 1 ? holders.find(changes) : undefined) ?? holders.at(-1);
    if (at !== undefined) pattern[at] = /^\d/.test(name) ? ID_SEGMENT : `:${name}`;
  }
  return pattern;
}

function findMount(stack: Layer[], route: object, path: string): string[] | undefined {
  for (const layer of stack) {
    if (layer.route === route && match(layer, path)) return [];
    const inner = layer.route ? undefined : layer.handle?.stack;
    const found = Array.isArray(inner) ? match(layer, path) : undefined;
    const rest = found && findMount(inner!, route, restOf(path, segmentsOf(path.slice(found.path.length))));
    if (rest) return [...patternOfMatch(layer, found), ...rest];
  }
  return undefined;
}

function mountInApp(app: App | undefined, route: object, path: string): string[] | undefined {
  const outer: string[] = [];
  for (let each = app; each?.parent; each = each.parent) {
    if (typeof each.mountpath !== "string") return undefined;
    outer.unshift(...segmentsOf(each.mountpath));
  }
  const segments = segmentsOf(path);
  // An app that is mounted twice knows only the last place.
  if (outer.some((each, at) => !each.includes(":") && each.toLowerCase() !== segments[at]?.toLowerCase()))
    return undefined;
  const stack = (app?._router ?? app?.router)?.stack;
  const inner = stack && findMount(stack, route, restOf(path, segments.slice(outer.length)));
  return inner && [...outer, ...inner];
}

/** For a router that a function hides, or an app that an error has left. By then `baseUrl` may be an outer router's. */
function guessMount(baseUrl: string, own: string, path: string): string {
  const segments = segmentsOf(path);
  const length = Math.max(segments.length - segmentsOf(own).length, 0);
  return withoutIds(ANY_DEPTH.test(own) ? baseUrl : pathFrom(segments.slice(0, length)));
}

export function expressPattern({ route, app, baseUrl }: ExpressMessage, path: string): string | undefined {
  if (!route?.path || !Array.isArray(route.stack)) return undefined;
  const seen = known.get(route);
  const depth = segmentsOf(path).length;
  if (seen?.depth === depth && `${path}/`.startsWith(`${seen.mount}/`)) return seen.pattern;
  const own = String(route.path);
  const found = mountInApp(app, route, path);
  const mount = found ? pathFrom(found) : guessMount(baseUrl ?? "", own, path);
  const pattern = own === "/" && mount !== "" ? mount : mount + own;
  if (found && !mount.includes(":") && !ANY_DEPTH.test(own)) known.set(route, { mount, depth, pattern });
  return pattern;
}
