// Asks the frameworks for a request's route.
import { subscribe } from "node:diagnostics_channel";
import { wrapMethod } from "../wrap-method.ts";
import { expressPattern } from "./express.ts";
import type { Request } from "./request.ts";

type RequestOf = (message: unknown) => Request | undefined;

interface FastifyRequest {
  raw: object;
  routeOptions?: { url?: string };
  routerPath?: string;
}

interface Fastify {
  addHook(name: "onRequest", hook: (request: FastifyRequest, reply: unknown, done: () => void) => void): void;
}

interface KoaContext {
  method?: string;
  _matchedRoute?: unknown;
  matched?: { path: unknown; methods: string[] }[];
}

interface NextMessage {
  [NEXT_META]?: { match?: { definition?: { pathname?: unknown } } };
}

/** Under this key Next.js keeps on a message what its router has found. */
const NEXT_META: unique symbol = Symbol.for("NextInternalRequestMeta");
const KOA_APPLICATION = /[\\/]koa[\\/]lib[\\/]application\.js$/;
const adapted = new WeakSet<object>();

/** Its tracing channel is silent for a request that a hook or the validator turns down, so this adds a first hook. */
export function adaptFastify(requestOf: RequestOf): void {
  subscribe("fastify.initialization", (message) => {
    (message as { fastify: Fastify }).fastify.addHook("onRequest", (given, _reply, done) => {
      const request = requestOf(given.raw);
      const options = given.routeOptions;
      if (request) request.pattern = options ? options.url : given.routerPath;
      done();
    });
  });
}

/** The router writes to Koa's context, which nothing of Node's refers to. Call this once the app has loaded. */
export function adaptKoa(requestOf: RequestOf): void {
  const loaded: NodeJS.Dict<NodeJS.Module> = Reflect.get(process.getBuiltinModule("node:module"), "_cache");
  for (const file of Object.keys(loaded).filter((name) => KOA_APPLICATION.test(name))) {
    const prototype: object | undefined = loaded[file]?.exports?.prototype;
    if (!prototype || adapted.has(prototype)) continue;
    adapted.add(prototype);
    wrapMethod(prototype, "createContext", (createContext) => {
      return function (...args) {
        const context = Reflect.apply(createContext, this, args) as object;
        const request = requestOf(args[0]);
        if (request?.isOpen) request.koaContext = context;
        return context;
      };
    });
  }
}

/** `_matchedRoute` is a middleware's path, if that turned the request down before it reached its route. */
function koaPattern({ method, _matchedRoute: reached, matched }: KoaContext): string | undefined {
  if (!reached) return undefined;
  const routes = matched?.filter(({ methods }) => methods.includes(method!)).map(({ path }) => path) ?? [reached];
  const found = routes.includes(reached) ? reached : routes[0];
  return found === undefined ? undefined : String(found);
}

function nextPattern(message: NextMessage): string | undefined {
  const pathname = message[NEXT_META]?.match?.definition?.pathname;
  return typeof pathname === "string" ? pathname : undefined;
}

export function patternOf({ pattern, koaContext, message }: Request, path: string): string | undefined {
  if (pattern !== undefined) return pattern;
  try {
    return (
      (koaContext && koaPattern(koaContext)) ?? (message && (nextPattern(message) ?? expressPattern(message, path)))
    );
  } catch {
    // These are the program's objects, and a path may not decode.
    return undefined;
  }
}
