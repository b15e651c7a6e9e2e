// What the search and the tables' filters mean by a word.
const bookWords = {
  /** Text as it is typed, with every character in its place. */
  plain: (text) => text.toLowerCase().replaceAll("−", "-").replaceAll("’", "'"),

  /** A pattern for each word. It matches from a word's start, and a number with or without its commas. */
  patterns: (query) =>
    (bookWords.plain(query).replace(/(?<=\d),(?=\d{3})/g, "").match(/[^\s",]+/g) ?? []).map((word) => {
      const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/(?<=\d)(?=\d)/g, ",?");
      return new RegExp(`${/^[\p{L}\d]/u.test(word) ? "(?<![\\p{L}\\d])" : ""}${escaped}`, "u");
    }),
};
