import {
  closeSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";

const ROOT_UID = 0;
const UNCHANGED = -1;

/**
 * After a power cut the file is the old one or the new one, and once this returns it is the new one. It keeps its
 * owner, group and mode, and a link to it stays a link.
 */
export function writeFileAtomically(path: string, content: string | Uint8Array): void {
  const old = statSync(path, { throwIfNoEntry: false });
  const target = behindLinks(path);
  const draft = `${target}.draft`;
  // One that was left behind may be another user's, or a link to somewhere else.
  rmSync(draft, { force: true });
  try {
    withFile(draft, "wx", (file) => {
      if (old) keepAccess(file, old);
      writeFileSync(file, content);
      fsyncSync(file);
    });
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  // Windows cannot open a folder, and makes a rename durable by itself.
  if (process.platform !== "win32") withFile(dirname(target), "r", fsyncSync);
}

/** Unlike `realpath`, it follows a link to a file that is still to be made. A loop has already failed `stat`. */
function behindLinks(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return behindLinks(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}

/** It throws rather than shut out someone who can read the old file, such as a service at its next start. */
function keepAccess(file: number, { uid, gid, mode }: Stats): void {
  const draft = fstatSync(file);
  if (draft.uid !== uid && !tryChown(file, uid, UNCHANGED) && uid !== ROOT_UID)
    throw new Error(`it belongs to user ${uid}, and only root or that user can keep it so`);
  const groupMatters = ((mode >> 3) & 0o7) !== (mode & 0o7);
  if (draft.gid !== gid && !tryChown(file, UNCHANGED, gid) && groupMatters)
    throw new Error(`it belongs to group ${gid}, and only root or a member can keep it so`);
  if (draft.mode !== mode) fchmodSync(file, mode & 0o777);
}

function tryChown(file: number, uid: number, gid: number): boolean {
  try {
    fchownSync(file, uid, gid);
    return true;
  } catch {
    return false;
  }
}

function withFile(path: string, flags: string, use: (file: number) => void): void {
  // What a host stores includes keys.
  const file = openSync(path, flags, 0o600);
  try {
    use(file);
  } finally {
    closeSync(file);
  }
}
