const form = document.querySelector("form");

async function answer(card) {
  const output = card.querySelector("output");
  output.textContent = "Loading the model…";
  const { question, system } = Object.fromEntries(new FormData(form));
  try {
    const reply = await fetch("/compare", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ model: card.querySelector("select").value, question, system }),
    });
    if (!reply.ok) throw new Error((await reply.json()).error.message);
    output.textContent = "";
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let piece; !(piece = await reader.read()).done; ) output.textContent += piece.value;
  } catch (error) {
    output.textContent = `No answer: ${error.message}`;
  }
}

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const controls = form.querySelectorAll("button, select");
  const cards = [...form.querySelectorAll(".answer")];
  controls.forEach((control) => (control.disabled = true));
  cards.forEach((card) => (card.querySelector("output").textContent = "Waiting…"));
  // In turn, since two models at once would fight over the same cores.
  for (const card of cards) await answer(card);
  controls.forEach((control) => (control.disabled = false));
});

function showSystems() {
  const systems = [...form.querySelectorAll(".answer")].map((card) => {
    const system = form.elements.system.value.trim() || card.querySelector("select").selectedOptions[0].dataset.system;
    card.querySelector(".system").textContent = `System prompt: ${system || "none from you"}`;
    return system;
  });
  document.getElementById("unlike").hidden = systems[0] === systems[1];
}

// An answer must never stand under another model's name, or another system prompt.
form?.addEventListener("input", ({ target }) => {
  const stale = target.name === "system" ? form : target.closest(".answer");
  for (const output of stale?.querySelectorAll("output") ?? []) output.textContent = "";
  showSystems();
});
if (form) showSystems();
