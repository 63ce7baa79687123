// How the watched program and the watcher talk: through files in a private folder. A checkpoint may come in the middle
// of a synchronous loop or of a debugger pause, where no pipe or socket is served, and from any process or thread.
import fs from "node:fs";
import path from "node:path";
import { replaceText } from "@tickflame/run";
import type { Local } from "./heap/reach.ts";

/** It travels as JSON, in the variable `leaks`. */
export interface AgentSettings {
  folder: string;
  /** How many checkpoints pass without a snapshot. */
  skip: number;
  /** How many checkpoints there are in all. */
  total: number;
  /** Checkpoints come by time, and marks are ignored. */
  everyMs?: number;
  /** Checkpoints come when the watcher asks, and neither marks nor the thread's own clock count. */
  onRequest?: boolean;
}

export type Message =
  | { type: "started" }
  | { type: "skipped" }
  /** The thread now waits for `Questions`. */
  | { type: "snapshot"; locals: Local[] }
  | { type: "answers"; sources: [scriptId: number, source: string][]; lengths: [objectId: number, length: number][] }
  | { type: "failed"; reason: string };

export interface Sender {
  pid: number;
  threadId: number;
  /** Tells apart the threads of a run, even if a pid is used twice. */
  key: string;
}

export interface Questions {
  scriptIds: number[];
  objectIds: number[];
}

// Taken now, before a test can mock them.
const { readFileSync, unlinkSync } = fs;
const { parse, stringify } = JSON;

export function snapshotFile(folder: string, { key }: Sender): string {
  return path.join(folder, `${key}.heapsnapshot`);
}

export function questionsFile(folder: string, { key }: Sender): string {
  return path.join(folder, `${key}.questions`);
}

/** Its being there asks every thread for a checkpoint. They are numbered from 1. */
export function requestFile(folder: string, number: number): string {
  return path.join(folder, `${number}.request`);
}

/** The names sort in the order in which one thread sent them. */
export function messageFile(folder: string, { key }: Sender, sequence: number): string {
  return path.join(folder, `${key}.${String(sequence).padStart(12, "0")}.message`);
}

export function send(file: string, value: Questions | (Message & { sender: Sender })): void {
  replaceText(file, stringify(value));
}

export function receive<Value>(file: string): Value {
  const value = parse(readFileSync(file, "utf8"));
  unlinkSync(file);
  return value;
}
