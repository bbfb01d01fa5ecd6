import { startMember } from "systole";

await startMember();
for (;;);
