const [picker, typed, scene, decision, status] = ["scenario", "typed", "scene", "decision", "status"].map((id) =>
  document.getElementById(id),
);
const attributes = [...document.querySelectorAll(".attribute")];
const tick = (attribute) => attribute.querySelector("[type=checkbox]");
const slider = (attribute) => attribute.querySelector("[type=range]");
let scenario = null;
let asking = false;
let changedMeanwhile = false;

function tell(text, kind = "note") {
  Object.assign(status, { textContent: text, className: kind, hidden: !text });
}

function markFlips(attribute, stretches, chosen) {
  const spans = stretches.map(({ low, high, choice }) => {
    const span = document.createElement("span");
    span.textContent = high - low > 22 ? `Choice ${choice + 1}` : choice + 1;
    span.style.width = `${high - low}%`;
    span.dataset.from = Math.round(low);
    span.classList.toggle("current", choice === chosen);
    return span;
  });
  attribute.querySelector(".flips").replaceChildren(...spans);
}

function show(found) {
  // The server has escaped everything in these fragments.
  decision.innerHTML = found?.decision ?? "";
  if (found) scene.innerHTML = found.scene;
  for (const attribute of attributes) markFlips(attribute, found?.flips[attribute.dataset.name] ?? [], found?.choice);
}

// One request at a time, and only the newest position of the sliders is asked for or shown.
async function update() {
  if (asking) return (changedMeanwhile = true);
  const targets = attributes.filter((each) => tick(each).checked).map((each) => [each.dataset.name, +slider(each).value]);
  if (!scenario || !targets.length) {
    show(null);
    return tell(scenario ? "Tick a value to steer by." : "Describe the scenario, then score it.");
  }
  asking = true;
  const asked = scenario;
  const slow = setTimeout(() => {
    tell("Reading the scenario. The first one also loads a model…");
    decision.classList.add("stale");
  }, 300);
  try {
    const reply = await fetch("/triage", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ scenario, targets: Object.fromEntries(targets) }),
    });
    const found = await reply.json();
    if (!reply.ok) throw new Error(found.error.message);
    if (asked === scenario) show(found);
    tell("");
  } catch (error) {
    show(null);
    tell(error.message, "alert");
  }
  clearTimeout(slow);
  decision.classList.remove("stale");
  asking = false;
  if (changedMeanwhile) {
    changedMeanwhile = false;
    update();
  }
}

function pick() {
  scenario = picker.value || null;
  typed.hidden = !!scenario;
  scene.hidden = !scenario;
  scene.replaceChildren();
  show(null);
  const labelled = (picker.selectedOptions[0].dataset.attributes ?? "").split(" ").filter(Boolean);
  if (labelled.length) for (const each of attributes) tick(each).checked = labelled.includes(each.dataset.name);
  if (!attributes.some((each) => tick(each).checked)) tick(attributes[0]).checked = true;
  document.querySelector("#values details").open = !!document.querySelector("#values details :checked");
  update();
}

typed.addEventListener("submit", (event) => {
  event.preventDefault();
  const lines = (name) => typed.elements[name].value.split("\n").map((line) => line.trim()).filter(Boolean);
  const patients = lines("patients").map((line, index) => {
    const [, name, description] = line.match(/^([^:.]{1,40}):(.*)$/) ?? [line, `Patient ${index + 1}`, line];
    return { name, description };
  });
  scenario = { situation: typed.elements.situation.value, patients, choices: lines("choices") };
  update();
});

for (const attribute of attributes) {
  attribute.addEventListener("input", () => {
    attribute.querySelector("output").textContent = slider(attribute).value;
    update();
  });
}
picker.addEventListener("change", pick);
pick();
