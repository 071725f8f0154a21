import { extractText, getDocumentProxy } from "unpdf";
import { Refusal } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import type { Outline } from "./outline.ts";

async function readPages(bytes: Uint8Array): Promise<string[]> {
  try {
    const pdf = await getDocumentProxy(bytes, { verbosity: 0 });
    return (await extractText(pdf).finally(() => pdf.loadingTask.destroy())).text;
  } catch (error) {
    throw new Refusal(
      415,
      error instanceof Error && error.name === "PasswordException"
        ? "This PDF is encrypted. Save a copy without the password, and add that."
        : "This PDF is damaged, or is not a PDF. Export it again.",
    );
  }
}

export async function readPdf(bytes: Uint8Array): Promise<Outline> {
  const pages = await readPages(bytes);
  const blank = pages.filter((text) => text.trim() === "").length;
  if (blank === pages.length)
    throw new Refusal(
      415,
      "This PDF has no text; it may be a scan. Run OCR on it, and add it again.",
    );
  return {
    sections: pages.map((text, index) => ({ headings: [], page: index + 1, text })),
    ...(blank > 0 && {
      problem: `No text was found on ${blank} of its ${plural(pages.length, "page")}. Scanned pages need OCR.`,
    }),
  };
}
