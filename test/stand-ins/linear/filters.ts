export type Filter = Record<string, unknown>;

/** Applies one of Linear's filters to a record. Its conditions must all hold. */
export function matches(value: unknown, filter: Filter): boolean {
  return Object.entries(filter).every(([name, wanted]) => {
    if (name === "eq") return value === wanted;
    if (name === "eqIgnoreCase") return String(value).toLowerCase() === String(wanted).toLowerCase();
    if (name === "gte") return typeof value === "string" && Date.parse(value) >= Date.parse(String(wanted));
    if (name === "containsIgnoreCase")
      return String(value).toLowerCase().includes(String(wanted).toLowerCase());
    if (name === "or") return Array.isArray(wanted) && wanted.some((each) => matches(value, each));
    if (!isRecord(wanted)) throw new Error(`The filter on ${name} is not an object.`);
    if (name === "some") return Array.isArray(value) && value.some((each) => matches(each, wanted));
    return isRecord(value) && matches(value[name], wanted);
  });
}

function isRecord(value: unknown): value is Filter {
  return typeof value === "object" && value !== null;
}
