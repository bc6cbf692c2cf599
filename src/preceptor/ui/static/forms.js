const LOST = "Preceptor cannot be reached. Nothing was started; try again.";
const MOST_BYTES = 100_000_000;

function tell(id, text, kind) {
  const place = document.getElementById(id);
  Object.assign(place, { textContent: text, hidden: !text }, kind ? { className: kind } : {});
}

async function send(url, options) {
  const reply = await fetch(url, options).catch(() => Promise.reject(new Error(LOST)));
  if (!reply.ok) throw new Error((await reply.json()).error.message);
  return reply;
}

const post = (url, form) => send(url, { method: "POST", body: new URLSearchParams(new FormData(form)) });

const upload = document.getElementById("upload");
upload?.addEventListener("change", async (event) => {
  event.stopPropagation();
  const [file] = upload.files;
  if (!file) return;
  try {
    if (file.size > MOST_BYTES) throw new Error("The file is over the limit of 100 MB.");
    tell("upload-status", `Uploading ${file.name}…`, "note");
    const reply = await send(`/upload?${new URLSearchParams({ name: file.name })}`, { method: "PUT", body: file });
    const name = (await reply.json()).file;
    const list = upload.form.elements.file;
    list.add(new Option(name, name, false, true));
    tell("upload-status", "");
    list.dispatchEvent(new Event("change", { bubbles: true }));
  } catch (error) {
    tell("upload-status", error.message, "alert");
  }
  upload.value = "";
});

// A tab or an encoding belongs to one file.
const source = document.getElementById("source");
source?.addEventListener("change", ({ target }) => {
  if (target.name === "file") location.search = new URLSearchParams({ file: target.value });
  else source.submit();
});

// What is shown is always of the form as it stands: an older reply is dropped.
function follow(form, waiting, ask, show, fail) {
  let newest = 0;
  let timer;
  function update() {
    const own = ++newest;
    waiting();
    clearTimeout(timer);
    timer = setTimeout(() => {
      ask().then((reply) => reply.json()).then(
        (found) => own === newest && show(found),
        (error) => own === newest && fail(error),
      );
    }, 300);
  }
  form.addEventListener("input", update);
  form.addEventListener("change", ({ target }) => target.matches("select") && update());
  addEventListener("pageshow", update);
}

function startOnce(form, fail) {
  let isStarting = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isStarting || !form.querySelector("button")) return;
    isStarting = true;
    try {
      location.assign((await post(form.action, form)).url);
    } catch (error) {
      isStarting = false;
      fail(error);
    }
  });
  addEventListener("pageshow", () => (isStarting = false));
}

const training = document.getElementById("training");
if (training) {
  const plan = document.getElementById("plan");
  const paragraph = (text, className) => Object.assign(document.createElement("p"), { textContent: text, className });
  const fail = (error) => plan.prepend(paragraph(error.message, "alert"));
  follow(
    training,
    () => plan.replaceChildren(paragraph("Reading the sheet and timing this machine…", "muted")),
    () => post(training.dataset.plan, training),
    // The server has escaped everything in this fragment.
    (found) => (plan.innerHTML = found.html),
    (error) => plan.replaceChildren(paragraph(error.message, "alert")),
  );
  startOnce(training, fail);
}

const action = document.querySelector("[data-command]");
if (action) {
  const show = (text) => {
    tell("command", text);
    document.querySelector(".command").hidden = !text;
  };
  follow(action, () => tell("problem", ""), () => post(action.dataset.command, action), (found) => show(found.command), () => show(""));
  startOnce(action, (error) => tell("problem", error.message));
}
