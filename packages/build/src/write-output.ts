// An old output is unlinked and never written through, because it may be read-only or a link.
import fs from "node:fs";

function clear(file: string): void {
  if (fs.lstatSync(file, { throwIfNoEntry: false })) fs.unlinkSync(file);
}

/** Half a file could be run, and the next build would have to keep it as someone's edit. */
function wholeOrNothing(file: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    clear(file);
    throw error;
  }
}

/** Leaves a file that is already right untouched, so that watchers stay quiet. */
export function writeOutput(file: string, bytes: Buffer, mode?: number): void {
  const old = fs.lstatSync(file, { throwIfNoEntry: false });
  const isSame = old?.isFile() && old.size === bytes.length && fs.readFileSync(file).equals(bytes);
  if (old && !isSame) fs.unlinkSync(file);
  if (!isSame) wholeOrNothing(file, () => fs.writeFileSync(file, bytes, { mode }));
  // A new file's mode has passed through the umask.
  if (mode !== undefined) fs.chmodSync(file, mode);
}

export function copyOutput(file: string, source: string): void {
  clear(file);
  wholeOrNothing(file, () => fs.copyFileSync(source, file, fs.constants.COPYFILE_FICLONE));
}

export function linkOutput(file: string, target: string): void {
  clear(file);
  const isFolder = fs.statSync(target, { throwIfNoEntry: false })?.isDirectory();
  // Windows makes a junction without asking for privileges. Elsewhere the type is ignored.
  fs.symlinkSync(target, file, isFolder ? "junction" : undefined);
}
