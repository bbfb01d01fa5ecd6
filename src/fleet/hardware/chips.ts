import type { ChipId } from "../model.js";

/** What DeviceScript's bare runtime for a chip offers. The figures are those of its architecture and board files. */
export interface Chip {
  title: string;
  /** Where in flash the runtime image starts. */
  imageOffset: number;
  /** As in the header of an ESP-IDF image. */
  imageChipId: number;
  /** Those of a bare module. */
  pins: number[];
  inputOnly: number[];
  /** ADC1 only: Wi-Fi takes ADC2. */
  analog: number[];
  /** The chip reads these at reset, to choose how it boots. */
  strapping: number[];
  /** The runtime writes its log to this pin. */
  logPin?: number;
}

const span = (first: number, last: number): number[] => Array.from({ length: last - first + 1 }, (_, i) => first + i);

export const CHIPS: Record<ChipId, Chip> = {
  esp32: {
    title: "ESP32",
    imageOffset: 0x1000,
    imageChipId: 0,
    pins: [4, 13, 14, 18, 19, 21, 22, 23, 25, 26, 27, ...span(32, 36), 39],
    inputOnly: span(34, 39),
    analog: span(32, 39),
    strapping: [0, 2, 5, 12, 15],
  },
  esp32s2: {
    title: "ESP32-S2",
    imageOffset: 0x1000,
    imageChipId: 2,
    pins: [...span(0, 18), 21, ...span(33, 46)],
    inputOnly: [46],
    strapping: [0, 45, 46],
    analog: span(1, 10),
    logPin: 43,
  },
  esp32s3: {
    title: "ESP32-S3",
    imageOffset: 0,
    imageChipId: 9,
    pins: [...span(0, 18), 21, 33, 34, ...span(38, 48)],
    strapping: [0, 3, 45, 46],
    inputOnly: [],
    analog: span(1, 10),
    logPin: 43,
  },
  esp32c3: {
    title: "ESP32-C3",
    imageOffset: 0,
    imageChipId: 5,
    pins: [...span(0, 10), 20, 21],
    inputOnly: [],
    analog: span(0, 4),
    strapping: [2, 8, 9],
    logPin: 21,
  },
};
