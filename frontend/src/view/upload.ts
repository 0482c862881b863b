import type { Said } from "../protocol";
import type { Actions } from "./actions";

/** Bytes in one message. Jupyter's server refuses one of over 10 MB. */
const PIECE = 1 << 20;

function base64(piece: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(piece);
  });
}

/** The file arrives whole or not at all. */
export async function upload(actions: Actions, folder: string, file: File): Promise<Said> {
  const { request, say } = actions;
  const key = await request<string>("begin_upload", { folder, name: file.name, size: file.size });
  let stopped = false;
  const stop = () => (stopped = true);
  try {
    for (let done = 0; done < file.size; done += PIECE) {
      const progress = { done, total: file.size };
      say({ text: `Uploading ${file.name}:`, tone: "plain", progress, stop });
      await request("add_to_upload", { key, data: await base64(file.slice(done, done + PIECE)) });
      if (stopped) throw new Error("Stopped.");
    }
  } catch (error) {
    request("end_upload", { key, keep: false }).catch(() => undefined);
    throw error;
  }
  return request<Said>("end_upload", { key, keep: true }, (progress) =>
    say({ text: `Writing ${file.name}:`, tone: "plain", progress }),
  );
}
