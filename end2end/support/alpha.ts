/**
 * Krippendorff's alpha for two raters, straight from its definition: one less the mean distance within
 * an item over the mean distance between any two values. Values are places on the scale.
 */
export function alpha(items: [number, number][], metric: "nominal" | "ordinal"): number {
  const values = items.flat();
  const midrank = (value: number): number =>
    values.filter((other) => other < value).length + values.filter((other) => other === value).length / 2;
  const distance = (a: number, b: number): number =>
    metric === "nominal" ? Number(a !== b) : (midrank(a) - midrank(b)) ** 2;
  const sum = (terms: number[]): number => terms.reduce((total, term) => total + term, 0);

  const observed = sum(items.map(([a, b]) => distance(a, b))) / items.length;
  const everyPair = values.flatMap((a) => values.map((b) => distance(a, b)));
  return 1 - observed / (sum(everyPair) / (values.length * (values.length - 1)));
}
