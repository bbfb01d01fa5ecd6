import { startMember } from "systole";

const member = await startMember();
const pump = member.output("pump");
console.log("first program");
member.listen("say", (message) => console.log(`said ${message.text}`));
member.listen("throw", (message) => {
  throw new Error(message.text);
});
member.listen("leave", () => member.leave());
member.onRound(() => pump.want(member.setting("dry") > 10));
