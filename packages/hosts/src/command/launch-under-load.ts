import { TickflameError } from "@tickflame/profile";
import type { Ended, LaunchOptions } from "./launch.ts";
import type { OnPort } from "./pass.ts";
import { ServedProgram } from "./served-program.ts";

/** As `launch`, for a server: runs the load once it listens, and then stops it. */
export async function launchUnderLoad(
  command: string[],
  options: LaunchOptions,
  onPort: OnPort,
  note: (text: string) => void,
): Promise<Ended> {
  const program = new ServedProgram(onPort, note);
  async function drive(): Promise<void> {
    try {
      if (await program.waitForPort()) await program.runLoad(options.stdoutToStderr ? "stderr" : "inherited");
    } catch (error) {
      // How the command ended tells of these.
      if (!(error instanceof TickflameError)) throw error;
    } finally {
      await program.stop();
    }
  }
  const [ended] = await Promise.all([program.launch(command, options), drive()]);
  return ended;
}
