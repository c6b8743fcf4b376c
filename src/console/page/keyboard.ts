/** Shortcuts and focus. */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

const CALM_MS = 700;
const LINE_PIXELS = 40;

const isInField = ({ target }: Event): boolean =>
  target instanceof Element && target.matches("input:not([type=checkbox]), textarea, select");

/** The part of the view that is read, and that scrolls. */
const content = () => document.querySelector<HTMLElement>(".detail .scroll, .page");

export function focusContent(): void {
  (content() ?? document.querySelector("main"))?.focus({ preventScroll: true });
}

/** Single-key shortcuts. They rest while the person types in a field, and a held key counts once. */
export function useKeys(actions: Readonly<Record<string, (() => void) | undefined>>): void {
  const current = useRef(actions);
  current.current = actions;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const inField = isInField(event);
      const action = current.current[event.key];
      if (!action || inField || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    // Captured, so that an answer's own key is acted on before `useCalm` counts it as typing.
    addEventListener("keydown", onKey, true);
    return () => removeEventListener("keydown", onKey, true);
  }, []);
}

/** `j` and `k` move through a list. */
export function useListKeys(
  ids: readonly string[],
  selected: string | undefined,
  select: (id: string) => void,
): void {
  const step = (by: number) => () => {
    const id = ids[(selected === undefined ? -1 : ids.indexOf(selected)) + by] ?? selected;
    if (id !== undefined) select(id);
  };
  useKeys({ j: step(1), k: step(-1) });
  useEffect(() => {
    const item = document.querySelector<HTMLElement>(".list [aria-current=true]");
    item?.scrollIntoView({ block: "nearest" });
    if (document.activeElement?.matches(".list .item")) item?.focus();
  }, [selected]);
}

function scrollDistance(
  event: KeyboardEvent,
  { clientHeight, scrollHeight }: HTMLElement,
): number | undefined {
  const page = 0.9 * clientHeight;
  const presses = event.target instanceof Element && event.target.matches("button, summary, input");
  return {
    ArrowDown: LINE_PIXELS,
    ArrowUp: -LINE_PIXELS,
    PageDown: page,
    PageUp: -page,
    End: scrollHeight,
    Home: -scrollHeight,
    " ": presses ? undefined : event.shiftKey ? -page : page,
  }[event.key];
}

/** The scrolling keys move the content wherever the focus is, and Escape leaves a field for it. */
export function useScrollKeys(): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key === "Escape" && isInField(event)) {
        event.preventDefault();
        return focusContent();
      }
      const area = content();
      const scrollsItself = event.target instanceof Element &&
        event.target.closest(".scroll, .page, .bounded");
      if (!area || scrollsItself || isInField(event) || event.ctrlKey || event.metaKey || event.altKey) {
        return;
      }
      const top = scrollDistance(event, area);
      if (top === undefined) return;
      event.preventDefault();
      area.scrollBy({ top });
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

/** When the element with the focus goes, the content takes it, and not the top of the page. */
export function useKeptFocus(): void {
  useEffect(() => {
    let last: Node | undefined;
    const note = ({ target }: Event) => void (last = target as Node);
    const observer = new MutationObserver(() => {
      if (last && !last.isConnected && document.activeElement === document.body) focusContent();
    });
    observer.observe(document.body, { childList: true, subtree: true });
    addEventListener("focusin", note);
    return () => {
      observer.disconnect();
      removeEventListener("focusin", note);
    };
  }, []);
}

/**
 * A question can be answered once it has been on show for a moment, in which the window did not come to the
 * front and nothing was typed. So a click or key that was meant for the one before, or for another
 * window, is lost. The answer is a ref because two keys can come between two renders.
 */
export function useCalm(shown: boolean): { readonly current: boolean } {
  const calm = useRef(false);
  const [, render] = useState(false);
  useLayoutEffect(() => {
    if (!shown) return;
    let timer: number | undefined;
    const set = (value: boolean) => render(calm.current = value);
    const disturb = () => {
      set(false);
      clearTimeout(timer);
      timer = setTimeout(set, CALM_MS, true);
    };
    const onKey = ({ key }: KeyboardEvent) => /^\S$/u.test(key) && disturb();
    disturb();
    addEventListener("focus", disturb);
    addEventListener("keydown", onKey);
    return () => {
      clearTimeout(timer);
      removeEventListener("focus", disturb);
      removeEventListener("keydown", onKey);
    };
  }, [shown]);
  return calm;
}
