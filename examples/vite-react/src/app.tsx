import { useState } from "react";
import { longestChain } from "./chains";

const LIMIT = 50_000;

export function App() {
  const [results, setResults] = useState<number[]>([]);

  function searchHere() {
    setResults([...results, longestChain(LIMIT)]);
  }

  function searchInWorker() {
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = function showAnswer({ data }) {
      worker.terminate();
      setResults([...results, data]);
    };
    worker.postMessage(LIMIT);
  }

  return (
    <main>
      <h1>Longest Collatz chain</h1>
      <button onClick={searchHere}>Search here</button>
      <button onClick={searchInWorker}>Search in a worker</button>
      <p>Found: {results.join(", ")}</p>
    </main>
  );
}
