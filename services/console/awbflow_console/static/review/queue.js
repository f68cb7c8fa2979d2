// Enter starts reviewing, unless the focus is on something that has its own use for it.

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.repeat && event.target === document.body) document.getElementById("start")?.requestSubmit();
});
