// Which device classes and units Home Assistant takes together. It drops an entity that gets them wrong.
import { suggest } from "../base/spelling.js";
import { quote } from "../base/words.js";

const ENERGY = "J kJ MJ GJ mWh Wh kWh MWh GWh TWh cal kcal Mcal Gcal";
const PRESSURE = "Pa hPa kPa bar cbar mbar mmHg inHg psi";
const VOLUME = "L mL m³ ft³ CCF gal";
const RAIN = "in/d in/h mm/d mm/h";
const SPEED = "Beaufort ft/s in/s m/s km/h kn mph mm/s";
const DUST = "µg/m³";

/** Each class of a number, with its units. `-` stands for none, and `*` for any. */
const UNITS: Record<string, string> = {
  absolute_humidity: "g/m³ mg/m³",
  apparent_power: "VA",
  aqi: "-",
  area: "m² cm² km² mm² in² ft² yd² mi² ac ha",
  atmospheric_pressure: PRESSURE,
  battery: "%",
  blood_glucose_concentration: "mg/dL mmol/L",
  carbon_dioxide: "ppm",
  carbon_monoxide: `ppm mg/m³ ${DUST}`,
  conductivity: "S/cm mS/cm µS/cm",
  current: "A mA",
  data_rate: "bit/s kbit/s Mbit/s Gbit/s B/s kB/s MB/s GB/s KiB/s MiB/s GiB/s",
  data_size: "bit kbit Mbit Gbit B kB MB GB TB KiB MiB GiB TiB",
  distance: "mm cm m km in ft yd mi nmi",
  duration: "d h min s ms µs",
  energy: ENERGY,
  energy_distance: "kWh/100km mi/kWh km/kWh",
  energy_storage: ENERGY,
  frequency: "Hz kHz MHz GHz",
  gas: "m³ L ft³ CCF",
  humidity: "%",
  illuminance: "lx",
  irradiance: "W/m² BTU/(h⋅ft²)",
  moisture: "%",
  monetary: "*",
  nitrogen_dioxide: DUST,
  nitrogen_monoxide: DUST,
  nitrous_oxide: DUST,
  ozone: DUST,
  ph: "-",
  pm1: DUST,
  pm10: DUST,
  pm25: DUST,
  pm4: DUST,
  power: "W mW kW MW GW TW",
  power_factor: "% -",
  precipitation: "mm cm in",
  precipitation_intensity: RAIN,
  pressure: PRESSURE,
  reactive_energy: "varh kvarh",
  reactive_power: "var kvar",
  signal_strength: "dB dBm",
  sound_pressure: "dB dBA",
  speed: `${SPEED} ${RAIN}`,
  sulphur_dioxide: DUST,
  temperature: "°C °F K",
  volatile_organic_compounds: `${DUST} mg/m³`,
  volatile_organic_compounds_parts: "ppm ppb",
  voltage: "V µV mV kV MV",
  volume: VOLUME,
  volume_flow_rate: "L/min L/h L/s mL/s m³/h m³/s ft³/min gal/min",
  volume_storage: VOLUME,
  water: "L m³ ft³ CCF gal",
  weight: "g kg mg µg oz lb st",
  wind_direction: "°",
  wind_speed: SPEED,
};

const BINARY_CLASSES = `battery battery_charging carbon_monoxide cold connectivity door garage_door gas heat light lock
  moisture motion moving occupancy opening plug power presence problem running safety smoke sound tamper update
  vibration window`.split(/\s+/);

/** A meter that starts again from 0 must not be booked as negative use. Money may fall, and allows only `total`. */
const STATE_CLASSES: Record<string, string> = {
  ...Object.fromEntries(
    ["energy", "gas", "reactive_energy", "volume", "water"].map((one) => [one, "total_increasing"]),
  ),
  monetary: "total",
  wind_direction: "measurement_angle",
};

export interface Meaning {
  isBinary: boolean;
  unit?: string;
  deviceClass?: string;
}

export interface Announcement extends Meaning {
  stateClass: string;
  /** Why it is not announced as it was written, or why Home Assistant will complain. */
  fault?: string;
}

/** `ug/m3` and `µg/m³` are one unit, and so are `C`, `degC` and `°C`. */
function plain(unit: string): string {
  const text = unit.replace(/[°º]/g, "°").normalize("NFKC").replaceAll("μ", "u");
  return text.replace(/^(?:°|deg)\s?(?=[cf]$)/i, "").replace(/[\s^]/g, "");
}

/** The one unit that is meant. Letter case counts only where it must, as between mW and MW. */
function unitAmong(units: string[], written: string): string | undefined {
  const alike = units.filter((unit) => plain(unit).toLowerCase() === plain(written).toLowerCase());
  return alike.length === 1 ? alike[0] : alike.find((unit) => plain(unit) === plain(written));
}

/** A reading in a form that Home Assistant takes. Where its class cannot be kept, it goes without. */
export function announcementOf({ isBinary, unit, deviceClass: written }: Meaning): Announcement {
  const bare = { isBinary, unit, stateClass: "measurement" };
  const without = (cause: string, wayOut: string): Announcement => ({
    ...bare,
    fault: `${cause}, so the reading is announced with no class. ${wayOut}`,
  });
  if (!written) return bare;
  const deviceClass = written.trim().toLowerCase().replace(/[ -]/g, "_");
  const classes = isBinary ? BINARY_CLASSES : Object.keys(UNITS);
  if (!isBinary && !classes.includes(deviceClass) && BINARY_CLASSES.includes(deviceClass))
    return without(
      `Home Assistant has the class ${quote(written)} only for what is on or off, and this is a number`,
      'Use "driver: switch".',
    );
  if (!classes.includes(deviceClass))
    return without(
      `Home Assistant has no class ${quote(written)} for ${isBinary ? "a switch" : "a number"}`,
      suggest(deviceClass, classes),
    );
  const classed = { ...bare, deviceClass, stateClass: STATE_CLASSES[deviceClass] ?? "measurement" };
  if (isBinary || UNITS[deviceClass] === "*") return classed;
  const units = UNITS[deviceClass].split(" ");
  const wayOut =
    units[0] === "-" ? 'Remove "unit".' : `Give one of these units: ${units.filter((one) => one !== "-").join(", ")}.`;
  if (!unit)
    return units.includes("-")
      ? classed
      : { ...classed, fault: `Home Assistant wants a unit with ${deviceClass}. ${wayOut}` };
  const known = unit === "-" ? undefined : unitAmong(units, unit);
  if (!known) return without(`Home Assistant does not take the unit ${quote(unit)} with ${deviceClass}`, wayOut);
  // It knows a microsecond only by the Greek letter, and its older versions the other units only by the micro sign.
  return { ...classed, unit: known.replace(/^µs$/, "μs") };
}
