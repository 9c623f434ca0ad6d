const main = document.querySelector("main");

async function signIn() {
  const ticket = location.hash.slice(1);
  if (location.pathname !== "/login" || !ticket) return;
  main.hidden = true;
  history.replaceState(null, "", "/login");
  try {
    await fetch("/session", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ ticket }) });
    location.replace("/"); // after a spent ticket, an earlier session may still hold
  } catch {
    main.hidden = false;
  }
}

addEventListener("hashchange", signIn);
signIn();
