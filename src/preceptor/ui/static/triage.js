const [picker, typed, scene, decision, brief, status, patients] = [
  "scenario", "typed", "scene", "decision", "brief", "status", "patients",
].map((id) => document.getElementById(id));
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
  brief.innerHTML = found?.brief ?? "";
  if (found) scene.innerHTML = found.scene;
  for (const attribute of attributes) markFlips(attribute, found?.flips[attribute.dataset.name] ?? [], found?.choice);
}

// One request at a time, and only the newest position of the sliders is asked for or shown.
async function update() {
  remember();
  if (asking) return (changedMeanwhile = true);
  const targets = attributes.filter((each) => tick(each).checked).map((each) => [each.dataset.name, +slider(each).value]);
  if (!scenario) {
    show(null);
    return tell("Describe the scenario, then score it.");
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
    if (asked === scenario) {
      show(found);
      tell("");
    }
  } catch (error) {
    if (asked === scenario) {
      show(null);
      tell(error instanceof TypeError ? "The server cannot be reached. Try again." : error.message, "alert");
    }
  }
  clearTimeout(slow);
  decision.classList.remove("stale");
  asking = false;
  if (changedMeanwhile) {
    changedMeanwhile = false;
    update();
  }
}

function setScenario(chosen) {
  scenario = chosen;
  typed.hidden = !!picker.value;
  scene.hidden = !picker.value;
  scene.replaceChildren();
  show(null);
  document.querySelector("#values details").open = !!document.querySelector("#values details :checked");
  update();
}

function pick() {
  const labelled = (picker.selectedOptions[0].dataset.attributes ?? "").split(" ").filter(Boolean);
  if (labelled.length) for (const each of attributes) tick(each).checked = labelled.includes(each.dataset.name);
  setScenario(picker.value || null);
}

function addPatient(patient = {}) {
  const row = document.getElementById("patient").content.firstElementChild.cloneNode(true);
  for (const field of row.querySelectorAll("[data-field]")) field.value = patient[field.dataset.field] ?? "";
  patients.append(row);
  return row;
}

function typedPatients() {
  const read = (row) => [...row.querySelectorAll("[data-field]")].map((field) => [field.dataset.field, field.value]);
  return [...patients.children].map((row) => Object.fromEntries(read(row)));
}

function typedScenario() {
  const named = typedPatients().map((each, index) => ({ ...each, given: each.name.trim(), number: index + 1 }));
  return {
    situation: typed.elements.situation.value,
    patients: named
      .filter((each) => each.given || each.description.trim() || each.urgency)
      .map(({ given, number, description, urgency }) => ({ name: given || `Patient ${number}`, description, urgency })),
    choices: typed.elements.choices.value.split("\n").map((line) => line.trim()).filter(Boolean),
  };
}

// The tab keeps what was typed through a reload, and forgets it when it is closed.
function remember() {
  const values = attributes.map((each) => [each.dataset.name, [tick(each).checked, slider(each).value]]);
  const { situation, choices } = Object.fromEntries(new FormData(typed));
  const state = { picked: picker.value, isScored: !!scenario, situation, choices, patients: typedPatients() };
  sessionStorage.setItem("triage", JSON.stringify({ ...state, values: Object.fromEntries(values) }));
}

function restore() {
  const state = JSON.parse(sessionStorage.getItem("triage"));
  patients.replaceChildren();
  for (const patient of state?.patients ?? [{}, {}]) addPatient(patient);
  if (!state) return pick();
  typed.elements.situation.value = state.situation;
  typed.elements.choices.value = state.choices;
  for (const each of attributes) {
    [tick(each).checked, slider(each).value] = state.values[each.dataset.name] ?? [false, 50];
    each.querySelector("output").textContent = slider(each).value;
  }
  picker.value = state.picked;
  if (picker.selectedIndex < 0) picker.selectedIndex = 0;
  setScenario(picker.value || (state.isScored ? typedScenario() : null));
}

typed.addEventListener("submit", (event) => {
  event.preventDefault();
  setScenario(typedScenario());
});
// A decision must never stand beside a text that it was not made for.
typed.addEventListener("input", () => setScenario(null));
document.getElementById("another").addEventListener("click", () => addPatient().querySelector("input").focus());

for (const attribute of attributes) {
  attribute.addEventListener("input", () => {
    attribute.querySelector("output").textContent = slider(attribute).value;
    update();
  });
}
picker.addEventListener("change", pick);
addEventListener("pageshow", restore);
