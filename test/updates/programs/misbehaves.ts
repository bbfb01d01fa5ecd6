// Bad in ways that crash nothing. The setting picks one, so that they share a build.
import { startMember } from "systole";

const member = await startMember();
if (member.setting("fault") === 1) member.leave();
member.onRound(() => {
  if (member.setting("fault") === 2) throw new Error("a handler failed");
});
