const [state, lost, curves] = ["state", "lost", "curves"].map((id) => document.getElementById(id));
let shown = null;

async function get(url) {
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(reply.statusText);
  return reply;
}

async function refresh() {
  try {
    const found = await (await get(state.dataset.url)).json();
    if (found.moved || (found.state === "finished") !== (state.dataset.state === "finished")) return location.reload();
    // The server has escaped everything in these fragments.
    if (found.html !== shown) state.innerHTML = shown = found.html;
    if (curves) {
      const reply = await get(`${curves.dataset.url}&seen=${curves.firstElementChild?.dataset.version ?? ""}`);
      if (reply.status === 200) curves.innerHTML = await reply.text();
    }
    lost.hidden = true;
    if (found.state === "finished") return;
  } catch {
    lost.hidden = false;
  }
  setTimeout(refresh, 1500);
}

refresh();
