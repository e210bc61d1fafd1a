const rows = [...document.querySelectorAll("li")];
const arcs = [...document.querySelectorAll("[data-from]")].map(
  (path) => ({ path, from: Number(path.dataset.from), to: Number(path.dataset.to) }));
const search = document.querySelector("input");

// reach returns the rows that arcs lead to from start, going from their near end to their far one.
function reach(start, near, far) {
  const leaving = Map.groupBy(arcs, (arc) => arc[near]);
  const found = new Set([start]);
  for (const row of found) {
    for (const arc of leaving.get(row) ?? []) found.add(arc[far]);
  }
  return found;
}

function show(shown, chosen) {
  rows.forEach((row, i) => {
    row.classList.toggle("faded", !shown(i));
    row.classList.toggle("chosen", i === chosen);
  });
  for (const arc of arcs) arc.path.classList.toggle("faded", !shown(arc.from) || !shown(arc.to));
}

rows.forEach((row, i) => row.addEventListener("click", () => {
  search.value = "";
  if (row.classList.contains("chosen")) return show(() => true);
  const before = reach(i, "to", "from"), after = reach(i, "from", "to");
  show((other) => before.has(other) || after.has(other), i);
}));

search.addEventListener("input", () => {
  const matches = rows.map((row) => row.textContent.toLowerCase().includes(search.value.toLowerCase()));
  show((i) => matches[i]);
  rows[matches.indexOf(true)]?.scrollIntoView({ block: "nearest" });
});
