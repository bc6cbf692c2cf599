// One click selects a whole link, ready to be copied.
for (const field of document.querySelectorAll("[readonly]")) field.addEventListener("click", () => field.select());
