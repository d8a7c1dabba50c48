// A page reads without this. It adds the theme switch, and tracing one step's paths in a graph.
(() => {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches);
  const remembered = (theme) => {
    try {
      return theme ? localStorage.setItem("theme", theme) : localStorage.getItem("theme");
    } catch {
      return null; // a file's page may have no storage
    }
  };
  if (remembered()) root.dataset.theme = remembered();

  function trace(graph, node) {
    const nodes = [...graph.querySelectorAll(".node")];
    const place = String(nodes.indexOf(node));
    for (const mark of graph.querySelectorAll("[data-ends]")) {
      mark.classList.toggle("faded", !!node && !mark.dataset.ends.split(" ").includes(place));
    }
  }

  for (const type of ["pointerover", "pointerout", "focusin", "focusout"]) {
    document.addEventListener(type, ({ target }) => {
      const graph = target.closest?.(".graph");
      if (graph) trace(graph, type.endsWith("out") ? null : target.closest(".node"));
    });
  }

  document.addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    button.hidden = false;
    button.setAttribute("aria-pressed", isDark());
    button.addEventListener("click", () => {
      root.dataset.theme = isDark() ? "light" : "dark";
      remembered(root.dataset.theme);
      button.setAttribute("aria-pressed", isDark());
    });
    for (const graph of document.querySelectorAll(".graph")) {
      const [box, first] = [graph, graph.querySelector(".node")].map((e) => e.getBoundingClientRect());
      graph.scrollLeft = first.left + first.width / 2 - box.left - box.width / 2;
    }
  });
})();
