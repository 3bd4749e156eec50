// Follows the pages' own links without loading the whole app again.
if (!window.driftmapLinks) {
  window.driftmapLinks = true;
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.dm-link");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState({}, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
    document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
  });
}
