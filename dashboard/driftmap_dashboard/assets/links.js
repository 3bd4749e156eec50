if (!window.driftmapLinks) {
  window.driftmapLinks = true;

  // Follows the pages' own links without loading the whole app again.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.dm-link");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState({}, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
    document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
  });

  // What the reader has opened stays open when a page redraws.
  const opened = new Set();
  const name = (details) => `${location.pathname} ${details.dataset.key}`;
  document.addEventListener("click", (event) => {
    const details = event.target.closest("summary")?.parentElement;
    if (details?.matches(".dm-folded")) opened[details.open ? "delete" : "add"](name(details));
  });

  // Writes the page's defaults into its address, with no entry in the history.
  const sorted = (query) => {
    const parameters = new URLSearchParams(query);
    parameters.sort();
    return parameters.toString();
  };
  const pin = ({ page, given, pinned }) => {
    const same = new URL(`./${page}`, location.href).pathname === location.pathname;
    if (same && sorted(given) === sorted(location.search) && given !== pinned) {
      history.replaceState({}, "", `?${pinned}`);
    }
  };

  const update = () => {
    for (const details of document.querySelectorAll(".dm-folded:not([open])")) {
      details.open = opened.has(name(details));
    }
    const marker = document.querySelector("[data-stale=false] .dm-address");
    if (marker) pin(marker.dataset);
  };
  new MutationObserver(update).observe(document.body, {
    subtree: true, childList: true, attributeFilter: ["data-stale"],
  });
  update();
}

// Once signed in, goes on to the page that sign_in.js noted.
{
  const askedFor = sessionStorage.getItem("driftmap asked for");
  sessionStorage.removeItem("driftmap asked for");
  if (askedFor && askedFor !== location.href) location.replace(askedFor);
}
