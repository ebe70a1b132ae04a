import type { IssueText } from "../dispatch/model/issue.js";

/** Only the edited fields. The other field may hold an outsider's text that the editor never saw. */
export function editedPart({ text, only }: { text: IssueText; only?: keyof IssueText }): Partial<IssueText> {
  return only ? { [only]: text[only] } : text;
}

export function onlyEdited(title: boolean, description: boolean): { only?: keyof IssueText } {
  if (title === description) return {};
  return { only: title ? "title" : "description" };
}
