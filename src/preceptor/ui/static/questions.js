addEventListener("pageshow", () => {
  for (const row of document.querySelectorAll(".questions li")) {
    row.querySelector(".draft").hidden = !localStorage.getItem(row.querySelector("a").pathname);
  }
});
