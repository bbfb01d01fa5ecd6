import { sleep, startMember } from "systole";

const member = await startMember();
const pump = member.output("pump");
member.onRound(() => pump.want(true));
while (!pump.isOn()) await sleep(50);
await sleep(300);
throw new Error("failed with the pump on");
