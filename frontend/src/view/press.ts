/**
 * The one rule by which a second click or key never lands on another action, or repeats one.
 *
 * A button takes a press only after a pause in which it has meant the same thing, its own work has
 * been over, and no other was pressed. The rest of a double click, or of a held key, goes nowhere.
 */
import { useLayoutEffect, useReducer, useRef } from "preact/hooks";

/** Milliseconds. */
export const PAUSE = 400;

const buttons = new Set<() => void>();
let pressedAt = -PAUSE;
/** Whether the present click or key began on a button of ours. */
let isOurs = false;

function swallowRepeat(event: UIEvent): void {
  const isRepeat = event instanceof KeyboardEvent ? event.repeat : event.detail > 1;
  if (!isRepeat) {
    isOurs = false;
  } else if (isOurs) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

// On the window, since what is under the pointer by then may be Jupyter's own.
for (const type of ["keydown", "mousedown", "click", "dblclick"] as const) {
  window.addEventListener(type, swallowRepeat, { capture: true });
}

export function notePress(): void {
  [pressedAt, isOurs] = [performance.now(), true];
  for (const redraw of [...buttons]) redraw();
}

export interface Pressable {
  onClick: () => unknown;
  /** What it acts on, where that can change while the button stays. */
  means?: string;
  /** It changes nothing, or ends something that can't wait, so it takes no pause. */
  instant?: boolean;
}

/** Returns the attributes of a `<button>`. It is never `disabled`, which would lose the focus. */
export function usePress({ onClick, means = "", instant = false }: Pressable) {
  const [, draw] = useReducer<number, undefined>((count) => count + 1, 0);
  const redraw = () => draw(undefined);
  const own = useRef({ means, since: performance.now(), isBusy: false }).current;
  if (own.means !== means) [own.means, own.since] = [means, performance.now()];
  const wait = () => (instant ? 0 : Math.max(own.since, pressedAt) + PAUSE - performance.now());
  const left = wait();
  useLayoutEffect(() => {
    const timer = left > 0 ? window.setTimeout(redraw, Math.ceil(left)) : undefined;
    buttons.add(redraw);
    return () => {
      window.clearTimeout(timer);
      buttons.delete(redraw);
    };
  });
  const press = async (event: MouseEvent) => {
    if (instant) {
      isOurs = true;
      return void onClick();
    }
    if (event.detail > 1 || own.isBusy || wait() > 0) return;
    own.isBusy = true;
    notePress();
    try {
      await onClick();
    } finally {
      [own.isBusy, own.since] = [false, performance.now()];
      redraw();
    }
  };
  return { type: "button", "aria-disabled": own.isBusy || left > 0, onClick: press } as const;
}
