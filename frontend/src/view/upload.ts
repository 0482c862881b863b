import { Declined, messageOf, Unfinished } from "../link";
import type { Said } from "../protocol";
import type { Actions, Tell } from "./actions";
import { counted } from "./formats";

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

/** A file that is declined or fails doesn't keep back the others. Only Stop does. */
export async function upload(
  actions: Actions,
  folder: string,
  files: File[],
  tell: Tell,
): Promise<Said> {
  const done: string[] = [];
  const left: string[] = [];
  let isStopped = false;
  tell({ stop: () => (isStopped = true) });
  for (const [index, file] of files.entries()) {
    try {
      done.push((await uploadOne(actions, folder, file, tell, () => isStopped)).text);
    } catch (error) {
      const why = error instanceof Declined ? "You kept the one that is there." : messageOf(error);
      const rest = error instanceof Unfinished ? files.slice(index) : [file];
      left.push(`Not uploaded: ${rest.map((each) => each.name).join(", ")}. ${why}`);
      if (error instanceof Unfinished) break;
    }
  }
  const lines = done.length > 1 ? [`Uploaded ${counted(done.length, "file")}.`] : done;
  return { text: [...lines, ...left].join("\n"), warning: left.length > 0 };
}

/** The file arrives whole or not at all. */
async function uploadOne(
  { request }: Actions,
  folder: string,
  file: File,
  tell: Tell,
  isStopped: () => boolean,
): Promise<Said> {
  const key = await request<string>("begin_upload", { folder, name: file.name, size: file.size });
  try {
    for (let done = 0; done < file.size && !isStopped(); done += PIECE) {
      tell({ text: `Uploading ${file.name}:`, progress: { done, total: file.size } });
      await request("add_to_upload", { key, data: await base64(file.slice(done, done + PIECE)) });
    }
    if (isStopped()) throw new Unfinished("Stopped.");
  } catch (error) {
    request("end_upload", { key, keep: false }).catch(() => undefined);
    throw error;
  }
  return request<Said>("end_upload", { key, keep: true }, (progress) =>
    tell({ text: `Writing ${file.name}:`, progress }),
  );
}
