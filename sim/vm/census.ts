import { Tag } from "./heap.js";
import { OBJECT, VALUE_BYTES, Values } from "./values.js";
import type { Vm } from "./vm.js";

export interface CensusLine {
  /** The last two fields on the shortest way to it from a global or a frame, such as `roster.namePages`. */
  owner: string;
  bytes: number;
}

const ACTIVATION = { function: 16, slots: 20 };
const HAS_DATA = [Tag.Array, Tag.Map, Tag.HalfStaticMap, Tag.ShortMap];
const REST: Partial<Record<Tag, string>> = {
  [Tag.Map]: "prototypes and clients",
  [Tag.HalfStaticMap]: "built-in prototypes",
  [Tag.ShortMap]: "function tables",
  [Tag.Bytes]: "globals, fibers and roles",
};

/** Says what holds a program's live heap, largest first. */
export function heapCensus(vm: Vm): CensusLine[] {
  vm.heapBytes();
  if (!vm.heap) return [];
  const values = new Values(vm.heap);
  const { heap } = values;
  const left = new Map(heap.blocks().flatMap((block) => (block.tag === Tag.Free ? [] : [[block.address, block]])));
  const totals = new Map<string, number>();

  const slotsBelow = (address: number, tag: Tag, bytes: number): [slot: number, field?: string][] => {
    if (tag === Tag.Array) return values.slotsOf(address, 1).map((slot) => [slot]);
    if (tag === Tag.Map) return values.slotsOf(address, 2).map((key) => [key + VALUE_BYTES, `${values.valueAt(key)}`]);
    const count = tag === Tag.Activation ? Math.floor((bytes - ACTIVATION.slots) / VALUE_BYTES) : 0;
    return Array.from({ length: count }, (_, i) => [address + ACTIVATION.slots + i * VALUE_BYTES]);
  };
  const charge = (queue: [address: number, path: string[]][]): void => {
    for (const [address, path] of queue) {
      const block = left.get(address);
      if (!block) continue;
      left.delete(address);
      const owner = path.slice(-2).join(".");
      totals.set(owner, (totals.get(owner) ?? 0) + block.bytes);
      if (HAS_DATA.includes(block.tag)) queue.push([heap.word(address + OBJECT.data) - 4, path]);
      for (const [slot, field] of slotsBelow(address, block.tag, block.bytes))
        queue.push([values.pointerAt(slot), field ? [...path, field] : path]);
    }
  };
  const chargeAll = (tag: Tag | undefined, nameOf: (address: number) => string): void =>
    charge(
      [...left.values()]
        .filter((one) => one.tag === (tag ?? one.tag))
        .map(({ address }) => [address, [nameOf(address)]]),
    );

  charge(heap.globals().map((slot) => [values.pointerAt(slot), ["global"]]));
  chargeAll(Tag.Activation, (address) => `frame of ${values.functionName(heap.word(address + ACTIVATION.function))}`);
  for (const tag of [Tag.HalfStaticMap, Tag.ShortMap, Tag.Map, Tag.Bytes]) chargeAll(tag, () => REST[tag] as string);
  chargeAll(undefined, () => "other");
  return [...totals].map(([owner, bytes]) => ({ owner, bytes })).sort((a, b) => b.bytes - a.bytes);
}
