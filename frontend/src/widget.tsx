/** The view as an anywidget, for front ends that lack the extension. */
import { render } from "preact";

import { Link } from "./link";
import type { Incoming } from "./protocol";
import { Panel } from "./view/panel";

interface Model {
  send(content: unknown): void;
  on(event: string, callback: (content: Incoming & { turn: number }) => void): void;
  off(event: string, callback: unknown): void;
}

/** How a widget manager says that the kernel has gone. */
const ENDINGS = ["comm:close", "comm_live_update", "destroy"];

function draw({ model, el }: { model: Model; el: HTMLElement }): () => void {
  const name = Math.random().toString(36).slice(2);
  let turn = 0;
  const link = new Link((request) => model.send({ ...request, turn }));
  const onMessage = (message: Incoming & { turn: number }) => {
    turn = message.turn;
    link.receive(message);
  };
  const onEnd = () => link.receive({ type: "gone" });
  model.on("msg:custom", onMessage);
  for (const event of ENDINGS) model.on(event, onEnd);
  model.send({ opened: name });
  link.receive({ type: "connected" });
  link.watch(true);
  render(<Panel link={link} place="output" />, el);
  return () => {
    model.off("msg:custom", onMessage);
    for (const event of ENDINGS) model.off(event, onEnd);
    if (link.presence === "connected") model.send({ closed: name });
    render(null, el);
  };
}

export default { render: draw };
