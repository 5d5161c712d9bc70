// The page reads well without this script, so its controls are hidden until it runs.
for (const box of document.querySelectorAll(".command")) {
  const button = box.querySelector("button");
  button.hidden = !navigator.clipboard;
  button.onclick = async () => {
    await navigator.clipboard.writeText(box.querySelector("pre").textContent);
    button.textContent = "Copied";
  };
}

for (const finder of document.querySelectorAll(".finder")) {
  const [input, output, more] = finder.querySelector(".tools").children;
  const rows = [...finder.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => ` ${row.textContent.toLowerCase().replace(/\s+/g, " ")} `);
  let limit = Number(finder.dataset.first);
  const show = () => {
    // A whole word is what is meant, if there is one: c1 should not find c10.
    const terms = input.value.toLowerCase().split(/\s+/).filter(Boolean)
      .map((term) => (texts.some((text) => text.includes(` ${term} `)) ? ` ${term} ` : term));
    let found = 0;
    rows.forEach((row, i) => {
      row.hidden = !terms.every((term) => texts[i].includes(term)) || ++found > limit;
    });
    output.value = `${Math.min(found, limit)} of ${found.toLocaleString("en")}`;
    more.hidden = found <= limit;
  };
  input.oninput = show;
  more.onclick = () => { limit *= 5; show(); };
  finder.querySelector(".tools").hidden = false;
  show();
}
