// The loader that the webpack plugin adds. webpack takes a loader only as a file.
import remapping, { type SourceMapInput } from "@jridgewell/remapping";
import type { LoaderContext } from "webpack";
import type { Instrumenter } from "../instrumenter.ts";

type Context = LoaderContext<{ instrumenter: Instrumenter }>;
type GivenMap = Parameters<Context["callback"]>[2];

export default function load(this: Context, source: Buffer, inputSourceMap: GivenMap): void {
  const id = this.resourcePath + this.resourceQuery;
  // A script may also be imported for its text or its address.
  const isAsset = this._module?.type.startsWith("asset");
  const made = !isAsset && this.getOptions().instrumenter.instrument(source.toString(), id, { inputSourceMap });
  if (!made) return this.callback(null, source, inputSourceMap);
  const maps = [made.map, inputSourceMap].filter(Boolean) as SourceMapInput[];
  const map = this.sourceMap && (maps.length > 1 ? remapping(maps, () => null) : maps[0]);
  this.callback(null, made.code, (map || undefined) as GivenMap);
}

/** What is left alone keeps its bytes. */
load.raw = true;
