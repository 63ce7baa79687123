import { longestChain } from "./chains";

self.onmessage = function answer({ data }: MessageEvent<number>) {
  self.postMessage(longestChain(data));
};
