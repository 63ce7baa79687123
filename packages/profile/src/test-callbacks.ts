// Tells a test's own callbacks from the code that it tests, by what a recording says of any function.
import type { FunctionProfile } from "./model/profile.ts";

/** Where Vitest, Jest, node:test and mocha look for tests. */
const TEST_FILE = /(?:^|\/)(?:tests?|specs?|__tests__)\/|(?:^|[/._-])(?:test|spec)\.\w+$|(?:^|\/)test-[^/]*$/;
/** As a name has it: perhaps with a receiver and modifiers, as in `t.test` and `it.concurrent.only`. */
const DECLARES_TEST = /(?:^|\.)(?:[fx]?(?:it|describe)|x?test|suite|context|specify)(?:\.|$)/;
const HOOK = /(?:^|\.)(?:(?:before|after|around)(?:All|Each)?|setup|teardown|suiteSetup|suiteTeardown)$/;
/** `it.each(rows)("title", …)` has no callee to be named after. */
const FROM_A_TABLE = "(anonymous)";

/** Whether a function is given to a test runner, or is an anonymous callback in one that is. */
export function isTestCallback({ file, name, label }: Pick<FunctionProfile, "file" | "name" | "label">): boolean {
  if (!name.includes(">") || !TEST_FILE.test(file)) return false;
  const roles = name.replace(/~\d+$/, "").split(">").slice(1);
  const isRunners = (role: string): boolean => DECLARES_TEST.test(role) || HOOK.test(role);
  return roles.some(isRunners) || (roles.at(-1) === FROM_A_TABLE && label !== null);
}
