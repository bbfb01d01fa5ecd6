import { eventsOf } from "./support.js";

const names = (count) => Array.from({ length: count }, (_, i) => `d${i + 1}`);

const CASES = {
  "serve each of twelve pumps in a grid, with few fences stored": {
    duration: "190s",
    devices: 12,
    topology: "grid",
    network: { loss: "15%", delay: "50ms", jitter: "150ms" },
    events: [{ at: "30s", want: "all", for: "4s" }],
    expect: ["pumps 30s..190s all", "count 30s..190s event=flash max=60"],
  },
  "give the boards behind one hub most receipts, and seldom a view of themselves alone": {
    duration: "130s",
    devices: 7,
    topology: "star",
    network: { loss: "15%", delay: "20ms", jitter: "230ms" },
    expect: [
      "kept 30s..130s all",
      "count 30s..130s event=receipt min=560",
      ...names(7).map((name) => `count 30s..130s ${name} event=view heard=${name} max=3`),
    ],
  },
  "leave the floor with its holder in a ring": {
    duration: "130s",
    devices: 9,
    topology: "ring",
    network: { loss: "20%", delay: "30ms", jitter: "170ms" },
    events: [{ at: "30s", request: "d5", keep: true }],
    expect: ["holds 45s..130s d5"],
  },
};

describe("real chips on links that are slow and lossy", () => {
  for (const [title, document] of Object.entries(CASES))
    it(title, async () => {
      // It fails unless every guarantee and outcome holds.
      for (const seed of [1, 2]) await eventsOf({ ...document, cpu: 1, seed }, "vm");
    });
});
