import { counted } from "../../src/base/words.js";
import type { Word } from "../../src/view/feed.js";
import { formatTime, violationText } from "../../src/view/model/words.js";
import type { Result } from "../simulation.js";

/** How a run finished, for the page. */
export function endingOf({ scenario, endMs, violations, outcomes }: Result): Word {
  const when = `The run ${endMs < scenario.durationMs ? "was stopped" : "finished"} at ${formatTime(endMs)}`;
  const broken = violations.map(
    ({ check, atMs, text }) => `Broken at ${formatTime(atMs)}: ${violationText(`${check}: ${text}`)}.`,
  );
  if (broken.length > 0) return { tone: "bad", text: `${when}, and failed. ${broken.join(" ")}` };
  const held = outcomes.filter(({ status }) => status === "held").length;
  const also = outcomes.length > 0 ? `, and so did ${held} of ${counted(outcomes.length, "outcome")}` : "";
  return { tone: "good", text: `${when}. Every guarantee held${also}.` };
}
