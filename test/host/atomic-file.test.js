import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { writeFileAtomically } from "../../src/base/atomic-file.js";
import { cleanUp, tempFolder } from "./support/processes.js";

const [SERVICE, DESK] = [61001, 61002];

function accessTo(path) {
  const { uid, gid, mode } = fs.statSync(path);
  return [uid, gid, mode & 0o777];
}

function oldFile(mode, uid = -1, gid = -1) {
  const path = join(tempFolder(), "secrets.yaml");
  fs.writeFileSync(path, "old");
  fs.chownSync(path, uid, gid);
  fs.chmodSync(path, mode);
  return path;
}

const textOf = (path) => fs.readFileSync(path, "utf8");

describe("an atomic write", () => {
  before(function () {
    if (process.platform === "win32") this.skip();
  });
  afterEach(cleanUp);

  it("keeps the file's mode", () => {
    const path = oldFile(0o640);
    const before = accessTo(path);
    writeFileAtomically(path, "new");
    assert.deepEqual([textOf(path), accessTo(path)], ["new", before]);
  });

  it("writes through a link, even to a file that is still to be made", () => {
    const folder = tempFolder();
    const [link, target] = [join(folder, "link"), join(folder, "target")];
    fs.symlinkSync("target", link);
    for (const text of ["made", "replaced"]) {
      writeFileAtomically(link, text);
      assert.deepEqual([fs.lstatSync(link).isSymbolicLink(), textOf(target)], [true, text]);
    }
  });

  it("takes nothing from a draft that was left behind, and does not follow one", () => {
    const [bystander, path] = [oldFile(0o644), join(tempFolder(), "state.json")];
    fs.symlinkSync(bystander, `${path}.draft`);
    writeFileAtomically(path, "new");
    assert.deepEqual([textOf(bystander), textOf(path), accessTo(path)[2]], ["old", "new", 0o600]);
  });

  describe("among users", () => {
    before(function () {
      // Only root can make another user's file, and in some containers not even root.
      try {
        oldFile(0o600, SERVICE, SERVICE);
      } catch {
        this.skip();
      }
    });

    function writeAsDesk(path) {
      fs.chownSync(join(path, ".."), DESK, DESK);
      const gid = process.getegid();
      process.setegid(DESK);
      process.seteuid(DESK);
      try {
        writeFileAtomically(path, "new");
      } finally {
        process.seteuid(0);
        process.setegid(gid);
      }
    }

    it("leaves the file with its owner when root writes", () => {
      const path = oldFile(0o640, SERVICE, DESK);
      writeFileAtomically(path, "new");
      assert.deepEqual([textOf(path), accessTo(path)], ["new", [SERVICE, DESK, 0o640]]);
    });

    it("is refused, and leaves nothing, if it would shut the owner or the group out", () => {
      for (const path of [oldFile(0o660, SERVICE, DESK), oldFile(0o640, DESK, SERVICE)]) {
        assert.throws(() => writeAsDesk(path), /only root/);
        assert.deepEqual([textOf(path), fs.existsSync(`${path}.draft`)], ["old", false]);
      }
    });

    it("goes ahead if nobody loses by the new owner or group", () => {
      for (const path of [oldFile(0o660, 0, DESK), oldFile(0o600, DESK, SERVICE)]) {
        const mode = accessTo(path)[2];
        writeAsDesk(path);
        assert.deepEqual([textOf(path), accessTo(path)], ["new", [DESK, DESK, mode]]);
      }
    });
  });
});
