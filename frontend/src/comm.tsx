/** The view over a widget's comm, for where the server's relay doesn't reach the kernel. */
import { render } from "preact";

import { Link } from "./link";
import type { Incoming } from "./protocol";
import { Panel } from "./view/panel";

export type CommMessage = Incoming & { turn?: number };

export interface CommView {
  receive: (message: CommMessage) => void;
  close: () => void;
}

export function drawOverComm(send: (content: object) => void, node: HTMLElement): CommView {
  const name = Math.random().toString(36).slice(2);
  let turn = 0;
  const link = new Link((request) => send({ ...request, turn }));
  send({ opened: name });
  link.receive({ type: "connected" });
  link.watch(true);
  render(<Panel link={link} place="output" />, node);
  return {
    receive(message) {
      turn = message.turn ?? turn;
      link.receive(message);
    },
    close() {
      if (link.presence === "connected") send({ closed: name });
      render(null, node);
    },
  };
}
