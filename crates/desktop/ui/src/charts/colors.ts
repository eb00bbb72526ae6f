import type { Dimension, Share } from "../ipc/types";

const slotCount = 8;
const remembered = new Map<string, number>();

/**
 * The CSS variable of each share's colour. A value keeps its colour from chart to chart, unless a larger one
 * beside it has the same.
 */
export function colorsOf(dimension: Dimension, shares: Share[]): string[] {
  const ids = shares.map(({ keys }) => keys && dimension + JSON.stringify(keys));
  const slots = ids.map((id) => (id ? remembered.get(id) : undefined));
  const taken = slots.map((slot, index) => (slots.indexOf(slot) === index ? slot : undefined));
  return ids.map((id, index) => {
    if (!id) return "--series-other";
    const slot = taken[index] ?? [...Array(slotCount).keys()].find((slot) => !taken.includes(slot)) ?? 0;
    taken[index] = slot;
    if (!remembered.has(id)) remembered.set(id, slot);
    return `--series-${slot}`;
  });
}
