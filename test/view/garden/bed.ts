import { startMember } from "systole";

const member = await startMember();
const pump = member.output("pump");
console.log("<b>first</b> program");
member.listen("throw", (message) => {
  throw new Error(message.text);
});
const frost = member.listen("frost", () => frost.drop());
member.onButton((name) => console.log(`${name} in ${member.choice("mode")}`));
member.onRound((round) => pump.want(round.reading(member.name, "soil") < member.setting("dry")));
