// A page that was mailed or saved alone has no neighbours, so its links to them become plain text.
{
  const path = decodeURIComponent(location.pathname).replace(/\/$/, "/index.html");
  if (!path.endsWith(`/${document.getElementById("pages").dataset.here}`)) {
    document.querySelectorAll("a[data-file]").forEach((link) => link.removeAttribute("href"));
  }
}
