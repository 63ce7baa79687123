// The flags that the commands which read a run have in common.
import { Argument, InvalidArgumentError, Option } from "commander";

export function runArgument(): Argument {
  return new Argument("[run]", "an output folder, meaning its latest run, or one run's folder (default: .tickflame)");
}

/** A flag that may be given many times. An empty value is refused: it is usually a variable that wasn't set. */
export function listOption(flags: string, description: string): Option {
  return new Option(flags, `${description}; repeatable`).argParser((value, earlier: string[] = []) => {
    if (value.trim() === "") throw new InvalidArgumentError("It must not be empty.");
    return [...earlier, value];
  });
}

/** A whole number from 1, or `all` for Infinity. */
export function limitOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value) => {
    if (value === "all") return Infinity;
    if (!/^0*[1-9]\d*$/.test(value)) throw new InvalidArgumentError("It takes a whole number from 1, or all.");
    return Number(value);
  });
}

export function threadOption(): Option {
  return listOption("--thread <thread>", "only main, workers, a thread's number or name, PID:NUMBER or PID:*");
}

/** Splits `2.5ms` into its number and its unit, which may be empty. */
export function parseQuantity(text: string): { amount: number; unit: string } | undefined {
  const match = /^(\d+\.?\d*|\.\d+) ?([a-zµ%]*)$/.exec(text.trim());
  return match ? { amount: Number(match[1]), unit: match[2] } : undefined;
}
