// What the search means by a word. `Stemmer` and `stopwords` are Sphinx's, from language_data.js.
const bookWords = (() => {
  "use strict";

  const QUESTION_WORDS = "how what when where which who why can could did do does should would i me my we you";
  const UNSEARCHED = new Set([...stopwords, ...QUESTION_WORDS.split(" ")]);
  // A shorter stem starts too many other words: that of "ties" would find "time".
  const SHORTEST_PREFIX = 4;
  const stemmer = new Stemmer();

  /** Text as it is typed, with every character in its place. */
  const plain = (text) =>
    text
      .replace(/[À-ž]/g, (letter) => letter.normalize("NFD")[0])
      .toLowerCase()
      .replace(/[−–]/g, "-")
      .replaceAll("’", "'");

  /** The query's words, without punctuation. A number, flag or name in code stays whole. */
  function words(query) {
    const all = plain(query.normalize())
      .replace(/(?<=\d),(?=\d{3})|'s\b/g, "")
      .split(/[\s",“”?!;]+/)
      .map((word) => word.replace(/^[(['‘`]+|[()\]'`.:]+$/g, ""))
      .flatMap((word) => (/^\p{L}[\p{L}-]*$/u.test(word) ? word.split("-") : word))
      .filter(Boolean);
    const telling = all.filter((word) => !UNSEARCHED.has(word));
    return telling.length ? telling : all;
  }

  /** Matches any form of the word, and any longer word that starts with it. */
  function wordFinder(word) {
    const stem = stemmer.stemWord(word);
    const prefix = [stem, word].find((start) => start.length >= SHORTEST_PREFIX);
    const isForm = ([other]) =>
      other[0] === word[0] && ((prefix && other.startsWith(prefix)) || stemmer.stemWord(other) === stem);
    return (text) => [...plain(text).matchAll(/\p{L}+/gu)].find(isForm);
  }

  /** Matches from a word's start, and a number with or without its commas. */
  function literalFinder(word) {
    const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/(?<=\d)(?=\d)/g, ",?");
    const pattern = new RegExp(`${/^[\p{L}\d]/u.test(word) ? "(?<![\\p{L}\\d])" : ""}${escaped}`, "u");
    return (text) => pattern.exec(plain(text));
  }

  return {
    /** For each word of the query, a function from a text to the word's first match in it, if any. */
    finders: (query) => words(query).map((word) => (/^\p{L}+$/u.test(word) ? wordFinder(word) : literalFinder(word))),
  };
})();
