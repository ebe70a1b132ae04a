import MiniSearch from "minisearch";
import type { DocumentPassage } from "./knowledge.js";

const LONGEST_QUERY = 4000;
const FILLER: ReadonlySet<string> = new Set(
  (
    "the and for are but not was has had have with that this from when then than there they them should must " +
    "would could will does did its into any all can you your our been also only which what each"
  ).split(" "),
);

interface Search {
  items: DocumentPassage[];
  query: string;
  most: number;
}

/** The best matches first. An item that shares no word with the query is left out. */
export function mostRelevant({ items, query, most }: Search): DocumentPassage[] {
  const index = new MiniSearch({ fields: ["text"], tokenize: wordsIn, processTerm: stemOf });
  index.addAll(items.map(({ text }, id) => ({ id, text })));
  return index
    .search([...new Set(wordsIn(query.slice(0, LONGEST_QUERY)))].join(" "))
    .slice(0, most)
    .flatMap(({ id }) => items[Number(id)] ?? []);
}

/** Also splits camelCase names. */
function wordsIn(text: string): string[] {
  return text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u);
}

function stemOf(term: string): string | null {
  const word = term.toLowerCase();
  if (word.length < 3 || FILLER.has(word)) return null;
  return word.replace(/(?<=...)s$/, "").replace(/(?<=...)(?:ing|ed|e)$/, "");
}
