// The provider sends everyone back to the first page, which would lose the link in an alert.
sessionStorage.setItem("driftmap asked for", location.href);
