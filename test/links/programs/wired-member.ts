import { wire } from "../../../devs/wiring.js";
import { runMember } from "./member.js";
import { startModelledW5500 } from "./pins.js";

wire({ link: startModelledW5500() });
await runMember();
