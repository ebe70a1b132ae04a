/** Copies plain JSON data with every string value changed. Keys stay as they are. */
export function mapStrings<Data>(data: Data, change: (text: string) => string): Data {
  const json = JSON.stringify(data, (_key, value: unknown) =>
    typeof value === "string" ? change(value) : value,
  );
  return JSON.parse(json) as Data;
}
