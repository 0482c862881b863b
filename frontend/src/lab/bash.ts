import { Compartment, EditorState, type Extension, Prec, type Text } from "@codemirror/state";
import { ViewPlugin } from "@codemirror/view";
import type { IEditorLanguageRegistry } from "@jupyterlab/codemirror";

import { isBash } from "./header";

/** Colours a `%%sandbox bash` cell as bash. A kernel has no way to ask for that. */
export function bashColours(languages: IEditorLanguageRegistry): () => Extension {
  const plain: Extension = [];
  let bash: Extension = plain;
  const loaded = languages.getLanguage("text/x-sh").then((language) => {
    bash = language?.support ? Prec.highest(language.support) : plain;
  });
  return () => {
    const slot = new Compartment();
    const change = (state: EditorState, doc: Text) => {
      const wanted = isBash(doc.sliceString(0, 2000)) ? bash : plain;
      return slot.get(state) === wanted ? null : { effects: slot.reconfigure(wanted) };
    };
    return [
      slot.of(plain),
      EditorState.transactionExtender.of((step) =>
        step.docChanged ? change(step.startState, step.newDoc) : null,
      ),
      ViewPlugin.define((view) => {
        void loaded.then(() => {
          const first = change(view.state, view.state.doc);
          if (first) view.dispatch(first);
        });
        return {};
      }),
    ];
  };
}
