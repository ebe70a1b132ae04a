const WORDS = "example dummy fake placeholder sample changeme redacted your test mock invalid xxxx".split(
  " ",
);
/** Mixed case is left out, because a random token would hold it by chance. */
const SPELLINGS = WORDS.flatMap((word) => [
  word,
  word.toUpperCase(),
  word.charAt(0).toUpperCase() + word.slice(1),
]);
const FILLER = /(.)\1{5}|(.{2,8})\2{3}|123456|abcdef|ABCDEF/;
/** GitHub's manuals show tokens in hexadecimal, and the usual sample JWT has the subject 1234567890. */
const PUBLISHED = /^gh._[\da-fA-F]+$|\.eyJzdWIiOiIxMjM0NTY3ODkw/;
const TEMPLATE = /[{}<>*[\]()]|^[$%]|\.\.\./;
const UNREACHABLE_HOST =
  /^[^.]*$|^127\.|^0\.0\.0\.0$|(?:^|\.)example\.\w+$|\.(?:example|test|invalid|localhost|local)$|docker\.internal$/;

/** Whether a value with a token's shape was evidently made up. */
export function isDummy(value: string): boolean {
  if (SPELLINGS.some((word) => value.includes(word)) || FILLER.test(value) || PUBLISHED.test(value))
    return true;
  return !looksGenerated(value);
}

export function isDummyLogin(password: string, host: string): boolean {
  if (UNREACHABLE_HOST.test(host) || TEMPLATE.test(password)) return true;
  return password.length < 8 || /p[a4@]ssw|s[e3]cr[e3]t|hunter2/i.test(password) || isDummy(password);
}

/** Generated text switches between letters, capitals and digits more often than words do. */
function looksGenerated(value: string): boolean {
  const hops = value.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return hops >= Math.min(3, value.length / 6);
}
