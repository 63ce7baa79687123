// The table of routes, which stays bounded whatever paths are asked for.
import { OTHER_ROUTES } from "@tickflame/profile/model";
import { patternOf } from "./frameworks.ts";
import { ID_SEGMENT, pathOfTarget, withoutIds } from "./paths.ts";
import type { Request } from "./request.ts";
import { Route } from "./route.ts";

/** Apart, so that a scanner's misses can't take the room of the real routes. */
const MOST_PATTERNS = 1000;
const MOST_GUESSES = 200;
/** When this many guessed routes differ in one segment alone, that segment is an id. */
const MOST_SIBLINGS = 30;
const LONGEST_NAME = 300;
const USUAL_METHOD = /^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/;

export class Routes {
  /** By method, and then by name. */
  readonly #routes = new Map<string, Map<string, Route>>();
  /** The routes in which a segment has been learned to be an id. */
  readonly #learned: { method: string; segments: string[] }[] = [];
  #patterns = 0;
  #guesses = 0;

  all(): Route[] {
    return [...this.#routes.values()].flatMap((routes) => [...routes.values()]);
  }

  /** An open request may not have reached its route yet, so it makes none. */
  nameOf(request: Request): { name: string; fromFramework: boolean } {
    const path = pathOfTarget(request.arrival.target);
    const pattern = patternOf(request, path);
    if (pattern !== undefined) return { name: pattern.slice(0, LONGEST_NAME), fromFramework: true };
    return { name: this.#guess(request.arrival.method, path), fromFramework: false };
  }

  /** For a request that has ended. */
  routeOf(request: Request): Route {
    const { method } = request.arrival;
    const { name, fromFramework } = this.nameOf(request);
    if (fromFramework) request.pattern = name;
    const route = this.#routes.get(method)?.get(name) ?? this.#make(method, name, fromFramework);
    if (fromFramework && route.name === name) route.fromFramework = true;
    return route;
  }

  #guess(method: string, path: string): string {
    const name = withoutIds(path);
    if (this.#learned.length === 0 || this.#routes.get(method)?.has(name)) return name;
    const given = name.split("/");
    const fits = ({ segments }: { segments: string[] }): boolean =>
      segments.length === given.length && segments.every((each, at) => each === ID_SEGMENT || each === given[at]);
    return this.#learned.find((each) => each.method === method && fits(each))?.segments.join("/") ?? name;
  }

  #make(method: string, name: string, fromFramework: boolean): Route {
    if (fromFramework ? this.#patterns >= MOST_PATTERNS : this.#guesses >= MOST_GUESSES) {
      return this.#add(USUAL_METHOD.test(method) ? method : "*", OTHER_ROUTES, false);
    }
    if (fromFramework) this.#patterns++;
    else this.#guesses++;
    const route = this.#add(method, name, fromFramework);
    return fromFramework ? route : this.#mergeSiblings(route);
  }

  #add(method: string, name: string, fromFramework: boolean): Route {
    const routes = this.#routes.get(method) ?? this.#routes.set(method, new Map()).get(method)!;
    return routes.get(name) ?? routes.set(name, new Route(method, name, fromFramework)).get(name)!;
  }

  /** Names and slugs look like any other word, until there are many. */
  #mergeSiblings(route: Route): Route {
    const { method } = route;
    const routes = this.#routes.get(method)!;
    const segments = route.name.split("/");
    const guessed = [...routes.values()].filter((each) => !each.fromFramework);
    if (guessed.length < MOST_SIBLINGS || this.#learned.length >= MOST_GUESSES) return route;
    for (let at = segments.length - 1; at > 0; at--) {
      const shape = segments.with(at, ID_SEGMENT);
      const name = shape.join("/");
      const siblings = guessed.filter((each) => {
        const other = each.name.split("/");
        return other.length === shape.length && other.with(at, ID_SEGMENT).join("/") === name && each.name !== name;
      });
      if (siblings.length < MOST_SIBLINGS) continue;
      if (!routes.has(name)) this.#guesses++;
      const merged = this.#add(method, name, false);
      for (const sibling of siblings) {
        merged.absorb(sibling);
        routes.delete(sibling.name);
      }
      this.#guesses -= siblings.length;
      this.#learned.push({ method, segments: shape });
      return siblings.includes(route) ? merged : route;
    }
    return route;
  }
}
