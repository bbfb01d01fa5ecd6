import { sleep, startMember } from "systole";

await startMember();
await sleep(10000);
throw new Error("failed after a while");
