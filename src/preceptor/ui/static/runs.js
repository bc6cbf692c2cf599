// The list follows work that is under way, whether a page or a terminal started it.
setInterval(async () => {
  const [listing, lost] = ["listing", "lost"].map((id) => document.getElementById(id));
  if (document.hidden) return;
  try {
    const page = new DOMParser().parseFromString(await (await fetch("/")).text(), "text/html");
    const fresh = page.getElementById("listing");
    if (!fresh.isEqualNode(listing)) listing.replaceWith(fresh);
    lost.hidden = true;
  } catch {
    lost.hidden = false;
  }
}, 4000);
