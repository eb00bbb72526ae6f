import english from "../../../locales/en.json";

export type TextKey = keyof typeof english;
type Catalogue = Partial<Record<TextKey, string>>;

const catalogues = import.meta.glob<Catalogue>(["../../../locales/*.json", "!**/en.json"], {
  import: "default",
});

let current = $state.raw({ catalogue: {} as Catalogue, locale: "en", timeZone: "UTC" });

export async function useLanguage(language: string, locale: string, timeZone: string) {
  const catalogue = (await catalogues[`../../../locales/${language}.json`]?.()) ?? {};
  // A typeface that came later would have the page laid out twice, and would miss the text on a canvas.
  await Promise.allSettled([document.fonts.load("1em Inter", `0${catalogue["page.overview"] ?? ""}`)]);
  current = { catalogue, locale, timeZone };
  document.documentElement.lang = language;
}

/** The locale and zone that numbers and times are shown in. */
export function formats() {
  return current;
}

/** A text in the user's language, or else in English, with its `{placeholders}` filled. */
export function t(key: TextKey, values: Record<string, string> = {}): string {
  const text = current.catalogue[key] ?? english[key];
  return text.replace(/\{(\w+)\}/g, (placeholder, name: string) => values[name] ?? placeholder);
}
