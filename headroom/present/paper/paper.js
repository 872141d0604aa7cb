// Not every browser opens a closed table for a link to one of its rows, or for printing.
function reveal(hash) {
  const row = document.getElementById(decodeURIComponent(hash.slice(1)));
  row?.closest("details")?.setAttribute("open", "");
  row?.scrollIntoView({ block: "center" });
}
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (link) reveal(link.hash);
});
addEventListener("load", () => reveal(location.hash));
addEventListener("beforeprint", () => {
  document.querySelectorAll("details").forEach((each) => each.setAttribute("open", ""));
});
