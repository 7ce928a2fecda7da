// The dialog in which any word of a sentence gets another spelling, or is kept everywhere.

/** Resolves to the choices made: none, if the dialog was cancelled. */
export function spell(words, first) {
  const dialog = document.getElementById("spell");
  const { word, spelling } = dialog.querySelector("form").elements;
  word.replaceChildren(...words.map((element) => new Option(element.dataset.typed)));
  word.selectedIndex = Math.max(0, words.indexOf(first));
  word.onchange = () => (spelling.value = words[word.selectedIndex].textContent);
  word.onchange();
  dialog.returnValue = "";
  dialog.showModal();
  spelling.select();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      const chosen = words[word.selectedIndex];
      const { typed, for: id = chosen.dataset.id, was = typed } = chosen.dataset;
      let text = spelling.value.trim().normalize();
      // In a group, a capital that only this sample has must not reach the other places.
      if (chosen.dataset.for && /^\p{Lu}/u.test(typed)) text = text.toLowerCase();
      const unchanged = text === typed && !chosen.matches("mark");
      const outcomes = {
        use: { [id]: unchanged ? null : text },
        keep: { [id]: was === typed ? null : was, [`keep:${was}`]: was },
      };
      resolve(outcomes[dialog.returnValue] ?? {});
    };
  });
}
