/** The view as an anywidget, for front ends that lack the extension. */
import { type CommMessage, drawOverComm } from "./comm";

interface Model {
  send(content: unknown): void;
  on(event: string, callback: (content: CommMessage) => void): void;
  off(event: string, callback: unknown): void;
}

/** How a widget manager says that the kernel has gone. */
const ENDINGS = ["comm:close", "comm_live_update", "destroy"];

function draw({ model, el }: { model: Model; el: HTMLElement }): () => void {
  const view = drawOverComm((content) => model.send(content), el);
  const onEnd = () => view.receive({ type: "gone" });
  model.on("msg:custom", view.receive);
  for (const event of ENDINGS) model.on(event, onEnd);
  return () => {
    model.off("msg:custom", view.receive);
    for (const event of ENDINGS) model.off(event, onEnd);
    view.close();
  };
}

export default { render: draw };
