import type { StandIns } from "../vm/natives.js";

/** As in devicescript-esp32's jd_user_config.h. */
const CHIP_BYTES = 4096;
/** The runtime compares a reader's place with one in its own store, and must never find them equal. */
const FIRST_PLACE = 1 << 16;
/** The runtime writes this for each piece of the console that it reports, and would never get to the end. */
const OWN_CHATTER = /^WSSK-H: send cmd=0x9B$/;

/** A chip keeps four times as much of its console as the VM, which is too little to hold a crash until the restart. */
export class ConsoleStore {
  private bytes = Buffer.alloc(0);
  private start = FIRST_PLACE;

  add(line: string): void {
    if (OWN_CHATTER.test(line)) return;
    const all = Buffer.concat([this.bytes, Buffer.from(`${line}\n`)]);
    this.bytes = all.subarray(-CHIP_BYTES);
    this.start += all.length - this.bytes.length;
  }

  standIns(memory: () => Buffer): StandIns {
    return {
      jd_dmesg_startptr: () => this.start | 0,
      jd_dmesg_read: (to, space, placeAt) => {
        const from = Math.max(0, (memory().readUInt32LE(placeAt) - this.start) | 0);
        const length = this.bytes.subarray(from, from + space).copy(memory(), to);
        memory().writeInt32LE((this.start + from + length) | 0, placeAt);
        return length;
      },
    };
  }
}
