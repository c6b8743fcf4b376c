/** From a few choices to the portal's CSS variables. Pure, and loaded on first use. */
import { type Colord, colord, extend } from "colord";
import a11y from "colord/plugins/a11y";
import mix from "colord/plugins/mix";
import names from "colord/plugins/names";
import { Failure } from "../../../base/failure.ts";
import type { Choices } from "./choices.ts";

// The package's types describe its plug-ins as CommonJS, though they load as modules.
extend([a11y, mix, names] as unknown as Parameters<typeof extend>[0]);

const PORTAL_PRIMARY = "#119DA4";
/** WCAG's AA contrast for text. */
const READABLE = 4.5;

const FONTS: Readonly<Record<Choices["font"], string>> = {
  system: "system-ui, sans-serif",
  geometric: "Avenir, Montserrat, Corbel, sans-serif",
  humanist: "Seravek, Ubuntu, Calibri, sans-serif",
  rounded: "ui-rounded, Quicksand, Comfortaa, sans-serif",
  serif: "Charter, Cambria, Georgia, serif",
  mono: "ui-monospace, Menlo, Consolas, monospace",
};
const RADII: Readonly<Record<Choices["radius"], readonly [card: number, control: number]>> = {
  sharp: [0, 0],
  subtle: [6, 4],
  rounded: [12, 8],
  pill: [20, 999],
};

function parsed(text: string): Colord {
  const colour = colord(/^([\da-f]{3}){1,2}$/i.test(text) ? `#${text}` : text);
  if (colour.isValid()) return colour.alpha(1);
  throw new Failure("input", `${JSON.stringify(text)} is not a colour. Give one such as #1a73e8.`);
}

export function themeTokens(choices: Choices): Record<string, string> {
  const primary = parsed(choices.primary ?? PORTAL_PRIMARY);
  const accent = choices.accent === undefined ? primary.rotate(150) : parsed(choices.accent);
  const dark = choices.mode === "dark";
  const [surface, ink] = dark
    ? [colord("#23262e"), colord("#f1f2f5")]
    : [colord("#ffffff"), colord("#14171c")];
  const body = dark ? colord("#17191f").mix(primary, 0.03) : surface.mix(primary, 0.03);
  const tinted = surface.mix(primary, 0.12);
  /** Moved towards the text colour until it can be read on every background. */
  const readable = (colour: Colord): Colord => {
    for (let share = 0; share < 1; share += 0.05) {
      const candidate = colord(colour.mix(ink, share).toHex());
      if ([surface, body, tinted].every((ground) => candidate.contrast(ground.toHex()) >= READABLE)) {
        return candidate;
      }
    }
    return ink;
  };
  // Turning the hue of a grey would give the same grey six times.
  const vivid = primary.toHsl().s < 20 ? colord(PORTAL_PRIMARY) : primary;
  const series = [
    primary,
    accent,
    ...[60, 210, 270, 320].map((turn) => colord({ h: vivid.hue() + turn, s: 60, l: dark ? 62 : 45 })),
  ];
  const colours: Record<string, Colord> = {
    "--color-primary": primary,
    "--color-primary-dark": primary.darken(0.12),
    "--color-primary-contrast": colord(
      primary.contrast("#fff") >= primary.contrast("#000") ? "#fff" : "#000",
    ),
    "--color-accent": accent,
    "--color-secondary": accent,
    "--color-text": ink,
    "--color-muted": readable(ink.mix(surface, 0.45)),
    "--color-link": readable(primary),
    "--color-border": surface.mix(ink, 0.15),
    "--color-success": readable(colord("#2e9e5b")),
    "--color-warn": readable(colord("#d98e04")),
    "--color-danger": readable(colord("#d9534f")),
    "--body-bg-color": body,
    "--block-bg-color": surface,
    "--card-bg-color": surface,
    "--footer-bg-color": surface,
    "--header-bg-color": choices.header === "tinted" ? tinted : surface,
    "--sidebar-bg-color": choices.sidebar === "tinted" ? tinted : surface,
    ...Object.fromEntries(series.map((colour, i) => [`--chart-${i + 1}`, colour])),
  };
  const gap = choices.density === "compact" ? 8 : 16;
  const [card, control] = RADII[choices.radius];
  return {
    ...Object.fromEntries(Object.entries(colours).map(([name, colour]) => [name, colour.toHex()])),
    "--font-family": FONTS[choices.font],
    "--font-stack-primary": FONTS[choices.font],
    "--font-stack-heading": FONTS[choices.font],
    "--card-radius": `${card}px`,
    "--control-radius": `${control}px`,
    "--card-padding": `${gap + 4}px`,
    "--card-shadow": `0 1px 3px rgba(0, 0, 0, ${dark ? 0.5 : 0.12})`,
    "--space-gap": `${gap}px`,
    "--section-gap": `${gap * 2}px`,
  };
}
