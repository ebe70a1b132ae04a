export const PAGE_SIZE = 100;

type PageReader<T> = (page: number) => Promise<{ data: T[]; hasNextPage: boolean }>;

/** Yields the items of each page. The next page is requested only when the caller asks for it. */
export async function* paginate<T>(readPage: PageReader<T>, maxPages = Infinity): AsyncGenerator<T[]> {
  for (let page = 1; page <= maxPages; page++) {
    const { data, hasNextPage } = await readPage(page);
    yield data;
    if (!hasNextPage) return;
  }
}

export async function readAllPages<T>(readPage: PageReader<T>): Promise<T[]> {
  const items: T[] = [];
  for await (const page of paginate(readPage)) items.push(...page);
  return items;
}
