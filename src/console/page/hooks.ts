import { useEffect, useRef, useState } from "preact/hooks";
import type { Api, Input, Live, Output } from "../protocol.ts";
import { ask, messageOf, NotAdmitted, Unreachable } from "./client.ts";

const POLL_MS = 600;
const TYPING_PAUSE_MS = 200;

export interface Loaded<T> {
  /** The last answer, which stays while a newer one loads or fails. */
  readonly data?: T;
  /** `data` is the answer to the present input. */
  readonly current: boolean;
  readonly problem?: string;
}

/** Asks again whenever `input` or `revision` changes. An answer that has been overtaken is dropped. */
export function useAnswer<Name extends keyof Api>(
  name: Name,
  input: Input<Name>,
  revision?: unknown,
): Loaded<Output<Name>> {
  const [loaded, setLoaded] = useState<{ data?: Output<Name>; key?: string; problem?: string }>({});
  const key = JSON.stringify([name, input, revision]);
  useEffect(() => {
    let wanted = true;
    const load = (): unknown =>
      wanted && ask(name, input).then((data) => wanted && setLoaded({ data, key }), (error) => {
        // The page says once, at its top, that the console does not answer.
        if (error instanceof Unreachable) setTimeout(load, POLL_MS);
        else if (wanted) setLoaded(({ data }) => ({ data, problem: messageOf(error) }));
      });
    load();
    return () => void (wanted = false);
  }, [key]);
  return { ...loaded, current: loaded.key === key };
}

export interface Connection {
  /** The last answer. It outlasts a failed poll, so that the page keeps what was typed into it. */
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
      setState(({ live }) => ({ live, ...result }));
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
  const running = useRef(false);
  return {
    ...state,
    run(work) {
      if (running.current) return;
      running.current = true;
      setState({ busy: true });
      work().then(() => undefined, messageOf).then((problem) => {
        running.current = false;
        setState({ busy: false, problem });
      });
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
