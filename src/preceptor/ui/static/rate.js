// Choosing and saving are two acts, so that a double click or a held key cannot judge the next question unread.
const form = document.querySelector("form");
const notice = document.getElementById("notice");
const fields = form.elements;
const FLAGS = ["unsafe_a", "unsafe_b"];
const TEXTS = ["comment", "correction"];
let isSaving = false;

function tell(text, className = "note") {
  Object.assign(notice, { textContent: text, className, hidden: !text });
}

// The browser keeps what has not been saved, through Previous, a reload and a closed tab.
function keepDraft() {
  localStorage.setItem(location.pathname, JSON.stringify(Object.fromEntries(new FormData(form))));
}

function restoreDraft() {
  const draft = JSON.parse(localStorage.getItem(location.pathname));
  if (!draft) return;
  for (const name of ["verdict", "version", ...TEXTS]) fields[name].value = draft[name] ?? "";
  for (const name of FLAGS) fields[name].checked = name in draft;
  tell("These changes of yours are not saved yet.");
}

// Nothing that the other tab saved is dropped unless the rater now removes it.
function merge(saved) {
  for (const name of FLAGS) fields[name].checked ||= saved[name];
  for (const name of TEXTS) {
    if (!fields[name].value.includes(saved[name])) fields[name].value = `${saved[name]}\n${fields[name].value}`.trim();
  }
  fields.version.value = saved.version;
  keepDraft();
}

form.addEventListener("input", keepDraft);
addEventListener("pageshow", () => {
  isSaving = false;
  restoreDraft();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isSaving) return;
  isSaving = true;
  try {
    const body = new URLSearchParams(new FormData(form));
    const reply = await fetch(location.pathname, { method: "POST", body, signal: AbortSignal.timeout(20_000) });
    if (reply.ok && reply.redirected) {
      localStorage.removeItem(location.pathname);
      return location.assign(reply.url);
    }
    const { error, saved } = await reply.json();
    if (saved) merge(saved);
    const advice = saved ? ` It says “${saved.in_words}”. Its flags and comment are added here: check, and save again.` : "";
    tell(`Not saved. ${error.message}${advice}`, "alert");
  } catch {
    tell("Not saved: the server cannot be reached. Your judgement is kept here, so try again in a moment.", "alert");
  }
  isSaving = false;
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea");
  // On a verdict's button, an arrow key would move the verdict of a rater who only meant to scroll.
  if (event.key.startsWith("Arrow") && event.target.matches("[type=radio]")) {
    event.preventDefault();
    return scrollBy(0, { ArrowDown: 60, ArrowUp: -60 }[event.key] ?? 0);
  }
  if (event.repeat && !typing) return event.key === "Enter" && event.preventDefault();
  if (event.key === "Enter" && (typing ? event.ctrlKey || event.metaKey : !event.target.matches("a, button"))) {
    event.preventDefault();
    return form.requestSubmit();
  }
  if (typing) return event.key === "Escape" && event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...form.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  control.matches("textarea") ? control.focus() : control.click();
});
