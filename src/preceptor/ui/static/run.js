const curves = document.querySelector("#curves");

async function refresh(seen = "") {
  try {
    const reply = await fetch(`/run/curves?${new URLSearchParams({ name: curves.dataset.name, seen })}`);
    // The server has escaped everything in this fragment.
    if (reply.status === 200) curves.innerHTML = await reply.text();
  } catch {
    // The server may be restarting; the next attempt will tell.
  }
  const version = curves.firstElementChild?.dataset.version ?? "";
  if (!version.endsWith("finished")) setTimeout(() => refresh(version), 2000);
}

refresh();
