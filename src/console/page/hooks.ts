import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Api, Input, Live, Output } from "../protocol.ts";
import { ask, messageOf, NotAdmitted } from "./client.ts";

const POLL_MS = 600;
const TYPING_PAUSE_MS = 200;

export interface Loaded<T> {
  /** The last answer, which stays while a newer one loads. */
  readonly data?: T;
  readonly problem?: string;
}

/** Asks again whenever `input` or `revision` changes. An answer that has been overtaken is dropped. */
export function useAnswer<Name extends keyof Api>(
  name: Name,
  input: Input<Name>,
  revision?: unknown,
): Loaded<Output<Name>> {
  const [loaded, setLoaded] = useState<Loaded<Output<Name>>>({});
  useEffect(() => {
    let wanted = true;
    ask(name, input).then((data) => ({ data }), (error) => ({ problem: messageOf(error) }))
      .then((result) => wanted && setLoaded(result));
    return () => void (wanted = false);
  }, [name, JSON.stringify(input), revision]);
  return loaded;
}

export interface Connection {
  readonly live?: Live;
  readonly lost?: "stopped" | "not admitted";
  refresh(): void;
}

/** Polls: a stream for each tab would soon use up the six connections that a browser allows a host. */
export function useLive(): Connection {
  const [state, setState] = useState<Omit<Connection, "refresh">>({});
  const [round, setRound] = useState(0);
  const refresh = () => setRound((round) => round + 1);
  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    ask("live", {}).then(
      (live) => ({ live }),
      (error) => ({ lost: error instanceof NotAdmitted ? "not admitted" : "stopped" } as const),
    ).then((result) => {
      if (!wanted) return;
      setState(result);
      timer = setTimeout(refresh, POLL_MS);
    });
    document.addEventListener("visibilitychange", refresh);
    return () => {
      wanted = false;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [round]);
  return { ...state, refresh };
}

export interface Action {
  readonly busy: boolean;
  readonly problem?: string;
  run(work: () => Promise<unknown>): void;
}

/** Something that a button does, with its progress and its failure. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });
  return {
    ...state,
    run(work) {
      if (state.busy) return;
      setState({ busy: true });
      work().then(
        () => setState({ busy: false }),
        (error) => setState({ busy: false, problem: messageOf(error) }),
      );
    },
  };
}

/** `text`, once the person pauses in typing it. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setSettled, TYPING_PAUSE_MS, text);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** Single-key shortcuts. They rest while the person types in a field, and a held key counts once. */
export function useKeys(actions: Readonly<Record<string, (() => void) | undefined>>): void {
  const current = useRef(actions);
  current.current = actions;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const inField = event.target instanceof Element && event.target.closest("input, textarea, select");
      const action = current.current[event.key];
      if (!action || inField || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

/** `j` and `k` move through a list. */
export function useListKeys(
  ids: readonly string[],
  selected: string | undefined,
  select: (id: string) => void,
): void {
  const step = (by: number) => () => {
    const id = ids[(selected === undefined ? -1 : ids.indexOf(selected)) + by];
    if (id !== undefined) select(id);
  };
  useKeys({ j: step(1), k: step(-1) });
  useEffect(() => document.querySelector(".list [aria-current=true]")?.scrollIntoView({ block: "nearest" }), [
    selected,
  ]);
}
