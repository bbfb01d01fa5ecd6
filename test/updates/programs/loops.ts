import { startMember } from "systole";

const member = await startMember();
for (;;) member.isAlone();
