import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token } from "marked";
import type { Line, Style } from "./screen.ts";

type Styles = Extract<Style, readonly unknown[]>;

/** The parser's time grows with the square of some lines, so a longer one is shown as written. */
const MAX_PARSED_LENGTH = 4000;
/** So is one with more marks, each of which can take the parser a level deeper into the stack. */
const MAX_MARKS = 400;

/** One line's emphasis, code and links. `origin` completes an address that is only a path. */
export function inline(text: string, origin?: string, styles: Styles = []): Line {
  if (text.length > MAX_PARSED_LENGTH || text.replace(/[^*_~[]/g, "").length > MAX_MARKS)
    return [[styles, text]];

  function spansOf(tokens: Token[], styles: Styles): Line {
    return (tokens as MarkedToken[]).flatMap((token): Line => {
      switch (token.type) {
        case "strong":
          return spansOf(token.tokens, [...styles, "bold"]);
        case "em":
          return spansOf(token.tokens, [...styles, "italic"]);
        case "del":
          // The marks stay, because without colour a struck word would read as a valid one.
          return [[[...styles, "strikethrough"], token.raw]];
        case "codespan":
          return [[[...styles, "cyan"], token.text]];
        case "escape":
          return [[styles, token.text]];
        case "text":
          return [[styles, decodeHTMLStrict(token.raw)]];
        case "link":
        case "image": {
          const { href } = token;
          const address = href.startsWith("/") ? (URL.parse(href, origin)?.href ?? href) : href;
          const isBare = ["", "http://", "mailto:"].some((start) => start + token.text === href);
          if (isBare || !token.text) return [[[...styles, "underline"], token.text || address]];
          // A label can say anything, so the real address always follows it.
          return [...spansOf(token.tokens, [...styles, "underline"]), ["dim", ` (${address})`]];
        }
        default:
          return [[styles, /^<br\s*\/?>$/i.test(token.raw) ? " " : token.raw]];
      }
    });
  }
  return spansOf(Lexer.lexInline(text), styles);
}
