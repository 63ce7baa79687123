// Which file each source of a source map is. The transform and the sampler both ask here, so that they name a file
// alike. It needs no global, so it also works in the runtime's own realm.
import { statSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** A map as tools write it, which is not always as the specification has it. */
export interface RawMap {
  sourceRoot?: string | null;
  sources?: readonly (string | null)[];
  sourcesContent?: readonly (string | null)[];
  mappings?: unknown;
  sections?: { map: RawMap }[];
}

export interface ListedSource {
  /** With the map's `sourceRoot`. Empty if the map gives none. */
  url: string;
  content: string | undefined;
}

export interface MapPlace {
  /** The generated file. All three paths are absolute. */
  script: string;
  /** What relative sources count from. */
  folder: string;
  root: string;
  /** Undefined for a file that can't be read. */
  readText(file: string): string | undefined;
}

export interface SourceFile {
  /** Absolute. */
  path: string;
  /** If not, the path is only a name, which another map may use for another source. */
  isOnDisk: boolean;
}

const SCHEME = /^[a-z][\w+.-]+:\/\//i;
const ABSOLUTE = /^(?:[a-z]:)?[\\/]/i;
/** After the scheme: a package's name, scoped or not, or a host. Turbopack puts `[project]` there or next. */
const NAMESPACE = /^(@[^/]+\/[^/]+|[^/]*)\/?(?:\[project\]\/)?/;
/** A folder with a dot first, such as `.vite`, is a cache of the project's own. */
const INSTALLED_PACKAGE = /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^.\\/][^\\/]*(?=[\\/])/s;
/** No URL has these, so a map that does holds plain paths. */
const NOT_ENCODED = /%(?![\da-f]{2})/i;

export const isRelativeSource = (url: string): boolean => !SCHEME.test(url) && !ABSOLUTE.test(url);

/** The sources of a map and all its sections, and a copy of the map in which each source is its index in that list. */
export function listSources<Map extends RawMap>(given: Map): { sources: ListedSource[]; numbered: Map } {
  const sources: ListedSource[] = [];
  function number(map: RawMap): RawMap {
    if (map.sections) return { ...map, sections: map.sections.map((one) => ({ ...one, map: number(one.map) })) };
    const prefix = map.sourceRoot ? map.sourceRoot.replace(/\/?$/, "/") : "";
    const indexes = map.sources!.map((source, index) => {
      const url = !source ? "" : isRelativeSource(source) ? prefix + source : source;
      return String(sources.push({ url, content: map.sourcesContent?.[index] ?? undefined }) - 1);
    });
    return { ...map, sources: indexes, sourceRoot: undefined, sourcesContent: undefined };
  }
  return { numbered: number(given) as Map, sources };
}

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const DIGITS = new Int8Array(128).map((_, code) => BASE64.indexOf(String.fromCharCode(code)));

/** Whether a segment names a source that its map doesn't list. The list may then be out of step for the others too. */
export function hasBadIndex({ sections, sources = [], mappings }: RawMap): boolean {
  if (sections) return sections.some(({ map }) => hasBadIndex(map));
  if (typeof mappings !== "string") return false;
  // Only the second number of each segment is decoded, which takes no memory.
  for (let at = 0, field = 0, bits = 0, shift = 0, source = 0; at < mappings.length; at++) {
    const digit = DIGITS[mappings.charCodeAt(at)];
    if (digit < 0) field = 0;
    else if (field !== 1) field += digit & 32 ? 0 : 1;
    else {
      bits |= (digit & 31) << shift;
      shift += 5;
      if (digit & 32) continue;
      source += bits & 1 ? -(bits >>> 1) : bits >>> 1;
      if (source < 0 || source >= sources.length) return true;
      bits = shift = 0;
      field++;
    }
  }
  return false;
}

function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    // A source may be any text at all.
    return undefined;
  }
}

const isFile = (file: string): boolean => attempt(() => statSync(file, { throwIfNoEntry: false })?.isFile()) === true;
const isInside = (folder: string, file: string): boolean => file.startsWith(folder.replace(/[\\/]?$/, path.sep));
const withoutClimb = (file: string): string => path.normalize(file).replace(/^(?:\.\.[\\/])+/, "");
const asCompared = (text: string): string => text.replace(/^\ufeff|\r/g, "").trimEnd();

class SourceFinder {
  readonly #place: MapPlace;
  readonly #installedIn: string | undefined;
  /** Where the script may have been built from: the packages around it, nearest first, and then the other folders. */
  readonly #bases: string[];

  constructor(place: MapPlace) {
    const { script, root } = (this.#place = place);
    const installedIn = INSTALLED_PACKAGE.exec(script)?.[0];
    this.#installedIn = installedIn && !isInside(installedIn, root + path.sep) ? installedIn : undefined;
    const top = this.#installedIn ?? root;
    const folders: string[] = [];
    for (let folder = path.dirname(script); folder !== top; folder = path.dirname(folder)) {
      if (folder === path.dirname(folder)) break;
      folders.push(folder);
    }
    // A package.json with no name, as in `dist/esm`, only sets the module type.
    const packages = folders.filter((folder) => this.#nameOf(folder) !== undefined);
    const others = isInside(top, script) ? folders.filter((folder) => !packages.includes(folder)) : [];
    this.#bases = [...packages, top, ...others];
  }

  #nameOf(folder: string): string | undefined {
    return attempt(() => JSON.parse(this.#place.readText(path.join(folder, "package.json")) ?? "{}").name);
  }

  #holds(file: string, content: string | undefined): boolean {
    const text = content === undefined ? undefined : this.#place.readText(file);
    return text !== undefined && asCompared(text) === asCompared(content!);
  }

  /** An installed package's sources lie outside it only where that can be proven. */
  #mayBe(file: string, content: string | undefined): boolean {
    const home = this.#installedIn;
    if (!home || isInside(home, file)) return true;
    return content === undefined ? INSTALLED_PACKAGE.test(file) && isFile(file) : this.#holds(file, content);
  }

  /** The best of the files that are there. `isLikely` ones count even if they were edited since the build. */
  #choose(files: string[], content: string | undefined, isLikely: (file: string) => boolean): string | undefined {
    const there = files.filter((file) => file !== this.#place.script && isFile(file) && this.#mayBe(file, content));
    if (there.length === 1 && isLikely(there[0])) return there[0];
    return there.find((file) => this.#holds(file, content)) ?? there.find(isLikely);
  }

  #relative(given: string, content: string | undefined): string {
    const file = path.resolve(this.#place.folder, given);
    return this.#mayBe(file, content) ? file : path.join(this.#bases[0], withoutClimb(given));
  }

  /** A path on the machine that built the script. */
  #absolute(given: string, content: string | undefined): string {
    const { script, root } = this.#place;
    const file = path.normalize(given);
    const isNear = isInside(root, file) || isInside(path.dirname(script), file);
    if (path.isAbsolute(file) && (isNear || isFile(file)) && this.#mayBe(file, content)) return file;
    const names = given.replace(ABSOLUTE, "").split(/[\\/]/);
    const [home] = this.#bases;
    const ends = names.map((_, index) => withoutClimb(names.slice(index).join("/")));
    const files = ends.flatMap((end) => this.#bases.map((base) => path.join(base, end)));
    const isLikely = (one: string): boolean => one === path.join(home, ends[0]);
    return this.#choose(files, content, isLikely) ?? path.join(home, ends[0]);
  }

  /** `webpack://name/./src/a.js` counts from the package that was built, and not from the map. */
  #virtual(afterScheme: string, content: string | undefined): string {
    const [head, namespace] = NAMESPACE.exec(afterScheme)!;
    // A namespace may be any text, and webpack starts the path with a dot.
    const given = /^(?:.*?\/)??(\.\.?\/.*)$/s.exec(afterScheme)?.[1] ?? afterScheme.slice(head.length);
    if (given === "") return this.#place.folder;
    if (ABSOLUTE.test(given)) return this.#absolute(given, content);
    const home = this.#homeOf(namespace);
    const files = [...new Set([home, ...this.#bases])].map((base) => path.resolve(base, given));
    const isLikely = (file: string): boolean => file === files[0] || (content === undefined && !this.#installedIn);
    const fallback = this.#mayBe(files[0], content) ? files[0] : path.join(home, withoutClimb(given));
    return this.#choose(files, content, isLikely) ?? fallback;
  }

  readonly #homes = new Map<string, string>();

  /** A bundle may hold packages that were bundles themselves. */
  #homeOf(name: string): string {
    if (!this.#homes.has(name)) {
      const folders = [...this.#bases, ...this.#bases.map((base) => path.join(base, "node_modules", name))];
      this.#homes.set(name, (name && folders.find((folder) => this.#nameOf(folder) === name)) || this.#bases[0]);
    }
    return this.#homes.get(name)!;
  }

  find(text: string, content: string | undefined): string {
    if (SCHEME.test(text)) return this.#virtual(text.replace(SCHEME, ""), content);
    return ABSOLUTE.test(text) ? this.#absolute(text, content) : this.#relative(text, content);
  }
}

/** Undefined for a source that names no file, whose code then belongs to the script itself. */
export function findSources(sources: ListedSource[], place: MapPlace): (SourceFile | undefined)[] {
  const finder = new SourceFinder(place);
  const areEncoded = !sources.some(({ url }) => NOT_ENCODED.test(url));
  function locate({ url, content }: ListedSource): string | undefined {
    if (url === "") return undefined;
    const fromUrl = url.startsWith("file:") ? attempt(() => fileURLToPath(url)) : undefined;
    if (fromUrl) return finder.find(fromUrl, content);
    const asWritten = finder.find(url, content);
    const decoded = (areEncoded && attempt(() => decodeURIComponent(url))) || url;
    if (decoded === url) return asWritten;
    // Some tools write paths, and a file's name may have `%20` in it.
    const file = finder.find(decoded, content);
    const isPath = isFile(asWritten) && (!isFile(file) || sources.some((other) => other.url === decoded));
    return isPath ? asWritten : file;
  }

  const sharing = new Map<string, string[]>();
  return sources.map((source) => {
    const file = locate(source);
    const stats = file ? attempt(() => statSync(file, { throwIfNoEntry: false })) : undefined;
    if (!file || stats?.isDirectory()) return undefined;
    // Two sources with one path are one file only if they have one text.
    const texts = sharing.get(file) ?? [];
    sharing.set(file, texts);
    const text = source.content ?? (stats ? "" : source.url);
    const number = texts.indexOf(text) + 1 || texts.push(text);
    return number === 1
      ? { path: file, isOnDisk: stats !== undefined }
      : { path: `${file}?${number}`, isOnDisk: false };
  });
}
