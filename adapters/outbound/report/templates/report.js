// The page reads without this. It adds the theme switch, and tracing one step's paths.
const theme = document.getElementById("theme");
const isDark = () => theme.getAttribute("aria-pressed") === "true";
theme.hidden = false;
theme.setAttribute("aria-pressed", matchMedia("(prefers-color-scheme: dark)").matches);
theme.addEventListener("click", () => {
  theme.setAttribute("aria-pressed", !isDark());
  document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
});

// All traced paths meet at one step, so each count moves to its path's other end.
function moveAway(count, end) {
  const spot = JSON.parse(count.dataset.spots)[1 - end];
  const by = spot && [spot[0] - count.getAttribute("x"), spot[1] - count.getAttribute("y")];
  count.style.translate = by ? `${by[0]}px ${by[1]}px` : "";
}

for (const graph of document.querySelectorAll(".graph")) {
  const nodes = [...graph.querySelectorAll(".node")];
  const marks = [...graph.querySelectorAll("[data-rows]")];

  const trace = (node) => {
    const row = String(nodes.indexOf(node));
    const near = new Set([row]);
    for (const mark of marks) {
      const rows = mark.dataset.rows.split(" ");
      if (mark.classList.toggle("traced", rows.includes(row))) rows.forEach((n) => near.add(n));
      if (mark.dataset.spots) moveAway(mark, rows.indexOf(row));
    }
    nodes.forEach((each, n) => each.classList.toggle("traced", near.has(String(n))));
    graph.classList.toggle("tracing", nodes.includes(node));
  };

  nodes.forEach((node, n) => {
    node.addEventListener("pointerenter", () => trace(node));
    node.addEventListener("pointerleave", () => trace(document.activeElement));
    node.addEventListener("blur", () => trace(null));
    node.addEventListener("focus", () => {
      // One tab stop for the whole graph: the step last visited.
      for (const each of nodes) each.tabIndex = each === node ? 0 : -1;
      trace(node);
    });
    node.addEventListener("keydown", (event) => {
      const to = { ArrowUp: n - 1, ArrowDown: n + 1, Home: 0, End: nodes.length - 1 }[event.key];
      if (event.key === "Escape") trace(null);
      if (!nodes[to]) return;
      event.preventDefault();
      nodes[to].focus();
    });
  });
}
