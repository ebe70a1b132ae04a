import type { IssueText } from "../dispatch/model/issue.js";

/** What an edit vouches for. The other field may hold an outsider's rewrite that its maker never looked at. */
export function editedPart({ text, only }: { text: IssueText; only?: keyof IssueText }): Partial<IssueText> {
  return only ? { [only]: text[only] } : text;
}

export function onlyEdited(title: boolean, description: boolean): { only?: keyof IssueText } {
  if (title === description) return {};
  return { only: title ? "title" : "description" };
}
