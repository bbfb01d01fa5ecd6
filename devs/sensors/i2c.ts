// For programs that make these sensors themselves.
export type { Chip } from "./chip.js";
export { aht20 } from "./chips/aht20.js";
export { bme680 } from "./chips/bme680.js";
export { sht30 } from "./chips/sht30.js";
export type { Quantity } from "./module.js";
export { fromChip } from "./module.js";
