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

// Once signed in, goes on to the page that sign_in.js noted.
{
  const askedFor = sessionStorage.getItem("driftmap asked for");
  sessionStorage.removeItem("driftmap asked for");
  if (askedFor && askedFor !== location.href) location.replace(askedFor);
}
